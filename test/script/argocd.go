package script

import (
	"context"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
)

const refreshAnnotation = "argocd.argoproj.io/refresh"

// StartArgoCD starts a stand-in for Argo CD's application controller, which runs until the test ends. It completes the
// refresh of each Application without the label stand-in=paused, and leaves the status as the script has set it.
func (s *Suite) StartArgoCD(t *testing.T) *Suite {
	t.Helper()
	client, err := dynamic.NewForConfig(s.Cluster.Admin.NewRESTConfig())
	if err != nil {
		t.Fatal(err)
	}
	resource := schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}
	var controller sync.WaitGroup
	t.Cleanup(controller.Wait)
	controller.Go(func() {
		wait.UntilWithContext(t.Context(), func(ctx context.Context) {
			completeRefreshes(ctx, client.Resource(resource))
		}, agentInterval)
	})
	return s
}

// completeRefreshes returns after an error. The next watch starts with every Application, so none is missed.
func completeRefreshes(ctx context.Context, applications dynamic.NamespaceableResourceInterface) {
	events, err := applications.Watch(ctx, metav1.ListOptions{LabelSelector: "stand-in!=paused"})
	if err != nil {
		return
	}
	defer events.Stop()
	patch := []byte(`{"metadata":{"annotations":{"` + refreshAnnotation + `":null}}}`)
	for event := range events.ResultChan() {
		object, isObject := event.Object.(*unstructured.Unstructured)
		if !isObject || object.GetAnnotations()[refreshAnnotation] == "" {
			continue
		}
		_, err := applications.Namespace(object.GetNamespace()).
			Patch(ctx, object.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
		if err != nil {
			return
		}
	}
}
