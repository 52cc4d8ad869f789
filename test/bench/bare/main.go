// Command bare is the benchmark's lower bound. For each tenant it reads the source and lists the Secrets' metadata.
// After a change, it creates an immutable Secret per app and writes one state object. It parses and merges nothing, and
// gives every app the document.
//
//	bare APPS TENANT...
//
// With BARE_METADATA set, each Secret also gets labels and annotations of the size of tiersecret's, whose cost is the
// API server's.
package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"strconv"

	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

const (
	dataKey     = "SPRING_APPLICATION_JSON"
	label       = "bare"
	stateName   = "bare-state"
	parallelism = 16

	acceptMetadataList = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"
)

func main() {
	if err := run(context.Background(), os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, appCountText string, tenants []string) error {
	appCount, err := strconv.Atoi(appCountText)
	if err != nil {
		return err
	}
	awsConfig, err := config.LoadDefaultConfig(ctx)
	if err != nil {
		return err
	}
	core, err := newCoreClient()
	if err != nil {
		return err
	}
	manager := secretsmanager.NewFromConfig(awsConfig)
	var group errgroup.Group
	group.SetLimit(parallelism)
	for _, tenant := range tenants {
		group.Go(func() error { return applyTenant(ctx, manager, core, tenant, appCount) })
	}
	return group.Wait()
}

// newCoreClient avoids the generated clientset, which would slow the program's start.
func newCoreClient() (*rest.RESTClient, error) {
	kube, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Secret{})
	scheme.AddKnownTypes(metav1.SchemeGroupVersion, &metav1.PartialObjectMetadataList{})
	kube.QPS, kube.APIPath, kube.GroupVersion, kube.ContentType = -1, "/api", &corev1.SchemeGroupVersion, runtime.ContentTypeProtobuf
	kube.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	return rest.RESTClientFor(kube)
}

func applyTenant(
	ctx context.Context,
	manager *secretsmanager.Client,
	core *rest.RESTClient,
	tenant string,
	appCount int,
) error {
	newRequest := func(verb string) *rest.Request { return core.Verb(verb).Namespace(tenant).Resource("secrets") }
	var source *secretsmanager.GetSecretValueOutput
	var list metav1.PartialObjectMetadataList
	var reads, writes errgroup.Group
	reads.Go(func() (err error) {
		source, err = manager.GetSecretValue(ctx, &secretsmanager.GetSecretValueInput{SecretId: &tenant})
		return err
	})
	reads.Go(func() error {
		return newRequest(
			"GET",
		).Param("labelSelector", label).
			SetHeader("Accept", acceptMetadataList).
			Do(ctx).
			Into(&list)
	})
	if err := reads.Wait(); err != nil {
		return err
	}
	resourceVersions := make(map[string]string, len(list.Items))
	for i := range list.Items {
		resourceVersions[list.Items[i].Name] = list.Items[i].ResourceVersion
	}
	value, labels := []byte(*source.SecretString), map[string]string{label: ""}
	hash, isChanged := sha256.Sum256(value), false
	for i := range appCount {
		if name := fmt.Sprintf("bare-%d-%x", i, hash[:5]); resourceVersions[name] == "" {
			isChanged = true
			secret := &corev1.Secret{
				Name:      name,
				Labels:    labels,
				Immutable: new(true),
				Data:      map[string][]byte{dataKey: value},
			}
			if os.Getenv("BARE_METADATA") != "" {
				addMetadata(secret, tenant, hash[:], *source.VersionId)
			}
			writes.Go(func() error { return newRequest("POST").Body(secret).Do(ctx).Error() })
		}
	}
	if err := writes.Wait(); err != nil || !isChanged {
		return err
	}
	state := &corev1.Secret{
		Name:            stateName,
		Labels:          labels,
		ResourceVersion: resourceVersions[stateName],
		Data:            map[string][]byte{"hash": hash[:]},
	}
	if state.ResourceVersion == "" {
		return newRequest("POST").Body(state).Do(ctx).Error()
	}
	return newRequest("PUT").Name(stateName).Body(state).Do(ctx).Error()
}

func addMetadata(secret *corev1.Secret, tenant string, hash []byte, version string) {
	secret.Labels = map[string]string{label: "", "app.kubernetes.io/managed-by": label, "tiersecret/tenant": tenant}
	secret.Annotations = map[string]string{
		"tiersecret/hash": fmt.Sprintf("%x", hash), "tiersecret/source-version": version + "," + version,
		"tiersecret/basis":   tenant + "/10",
		"tiersecret/history": fmt.Sprintf(`[{"hash":"%x","since":"2027-01-01T00:00:00.000Z"}]`, hash),
	}
}
