# The minimal permissions of each command. Bind them per namespace, as bindings.yaml does, never cluster-wide.

# diff, stamp, render, status and history.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tiersecret-read
rules:
- {apiGroups: [""], resources: [secrets], verbs: [get, list]}
# References to an orphaned Secret, and rollout progress. Only a run that waits watches.
- {apiGroups: [""], resources: [pods], verbs: [list, watch]}
- {apiGroups: [apps], resources: [deployments, statefulsets, daemonsets], verbs: [list, watch]}
- {apiGroups: [apps], resources: [replicasets, controllerrevisions], verbs: [list]}
- {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [list, watch]}
- {apiGroups: [argoproj.io], resources: [rollouts], verbs: [list, watch]}
# The rest is optional: prune and status name each kind that they may not list.
# Add any other custom resource that references Secrets, and your workloadKinds.
- {apiGroups: [""], resources: [serviceaccounts, podtemplates, replicationcontrollers], verbs: [list]}
- {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list]}
- {apiGroups: [argoproj.io], resources: [analysistemplates, analysisruns, experiments], verbs: [list]}
- {apiGroups: [serving.knative.dev, keda.sh, apps.kruise.io, apps.openshift.io], resources: ["*"], verbs: [list, watch]}
---
# apply.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tiersecret-apply
rules:
- {apiGroups: [""], resources: [secrets], verbs: [get, list, create, update]}
# Optional: without it, no Events are recorded.
- {apiGroups: [""], resources: [events], verbs: [create]}
# With --argocd, so that an existing Job keeps its Secret.
- {apiGroups: [batch], resources: [jobs], verbs: [list]}
---
# prune, together with tiersecret-read. sync needs all three.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: tiersecret-prune
rules:
- {apiGroups: [""], resources: [secrets], verbs: [delete]}
- {apiGroups: [""], resources: [events], verbs: [create]}
