// Package testenv runs the product against real servers on loopback, for tests, benchmarks and the demo.
//
// A [Cluster] is etcd and kube-apiserver. It is slow to start, so tests share one.
// A [Sandbox] is cheap: it gives one test its own home directory, environment, fake AWS and recording proxies, so that
// no test uses the user's kubeconfig, Git configuration or AWS account.
package testenv
