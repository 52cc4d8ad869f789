package application

import "testing"

func TestIsBlockedBySyncWindow(t *testing.T) {
	const (
		outOfSync = `"sync":{"status":"OutOfSync","revision":"new"},"reconciledAt":"2027-01-04T10:00:00Z"`
		differs   = outOfSync + `,"resources":[{"status":"OutOfSync"}]`
	)
	newMembers := func(status string) string { return automated + `,"status":{` + status + `}` }
	newSynced := func(revision, hour string) string {
		return newMembers(differs + `,"operationState":{"phase":"Succeeded","syncResult":{"revision":"` + revision +
			`"},"finishedAt":"2027-01-04T` + hour + `:00:00Z"}`)
	}
	newRunning := func(message string) string {
		return `"operation":{},` + newMembers(differs+`,"operationState":{"phase":"Running","message":"`+message+`"}`)
	}
	newAnnotation := func(key string) string { return `"metadata":{"annotations":{"` + key + `":"x"}},` }
	for name, testCase := range map[string]struct {
		members  string
		expected bool
	}{
		"no last sync":             {newMembers(differs), true},
		"a newer commit":           {newSynced("old", "09"), true},
		"a suspended sync":         {newRunning("Sync operation blocked by sync window"), true},
		"a running sync":           {newRunning("waiting for healthy state"), false},
		"drift without self-heal":  {newSynced("new", "09"), false},
		"no comparison since sync": {newSynced("old", "10"), false},
		"a commit to other paths":  {newAnnotation(generatePathsAnnotation) + newSynced("old", "09"), false},
		"a pending refresh":        {newAnnotation("argocd.argoproj.io/refresh") + newMembers(differs), false},
		"a manual policy":          {`"status":{` + differs + `}`, false},
		"a sync error":             {newMembers(differs + `,"conditions":[{"type":"SyncError"}]`), false},
		"synced":                   {newMembers(`"sync":{"status":"Synced"}`), false},
		"a deletion": {
			`"metadata":{"deletionTimestamp":"2027-01-04T09:00:00Z"},` + newMembers(differs), false,
		},
		"only an object to prune": {
			newMembers(outOfSync + `,"resources":[{"status":"OutOfSync","requiresPruning":true}]`), false,
		},
	} {
		if IsBlockedBySyncWindow(parseApplication(t, testCase.members)) != testCase.expected {
			t.Errorf("%s: expected %t", name, testCase.expected)
		}
	}
}
