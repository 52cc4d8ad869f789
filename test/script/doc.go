// Package script runs testscript files against the built binary and a shared cluster.
//
// Scripts run in parallel, so each uses unique tenant and namespace names. Each has its own fake AWS
// (account 123456789012, region ap-northeast-2), home directory and kubeconfig (contexts "test" and "other").
// $REPO is the module's root directory and $PRODUCT the binary. Any FILE may be "stdout".
//
// The binary. A run fails the script if it prints CANARY, plain or encoded:
//
//	tiersecret ARGS...                 must exit with 0
//	expect-exit N tiersecret ARGS...   must exit with N; works for other programs too
//	print-requests [-sorted]           prints and clears the recorded requests:
//	                                   "kube GET /api/v1/...?QUERY", "aws GetSecretValue NAME"
//	fail-requests CODE REGEX [COUNT]   responds to matching requests with an HTTP error, until "fail-requests off"
//	limit-in-flight N                  rejects a request to the API server while N others are in flight
//	assert-no-canary FILE...           the same check as after a run
//
// Secrets Manager. A secret's Nth version has the ID 0000000N-0000-4000-8000-000000000000, and VERSION may be just N:
//
//	sm put|put-binary NAME FILE        creates a new current version, and sets $VERSION to its ID
//	sm put NAME FILE ID                the same with a given ID
//	sm put-many PREFIX N FILE          the same for the names PREFIX1 to PREFIXN
//	sm set-current NAME VERSION        moves AWSCURRENT
//	sm set-stage NAME STAGE VERSION    moves another stage
//	sm delete|force-delete NAME        schedules the deletion, or deletes immediately
//	sm deny|allow NAME
//	sm throttle N                      throttles the next N requests
//	sm limit-parameter-rate N          throttles Parameter Store, which serves the same names, above N requests a second
//	sm set-account ID                  responds as another account
//	sm set-session-seconds N           sets the lifetime of the credentials that STS issues
//	sm expire-key KEY                  rejects an access key from now on
//
// SQS. A received message that is not deleted is delivered again after three seconds:
//
//	sqs create                         creates the script's queue, and sets $QUEUE to its URL
//	sqs notify NAME VERSION            sends the event of a secret's new version
//	sqs send BODY
//	sqs wait-count N                   polls until N messages are not deleted
//
// A receiver of notifications, whose URL contains CANARY:
//
//	webhook start VARIABLE             starts it, and sets the variable to its URL
//	webhook respond CODE               responds with this HTTP status from now on, or not at all for 0
//	webhook expect N                   polls until it has N bodies, then prints and clears them; more fail the script
//
// The binary in the background, with --watch. Each command but terminate-on prints the log or the metrics, and checks
// them for CANARY:
//
//	watch start NAME ARGS...               returns once the loop has started, and sets $ADDRESS to its --metrics-address
//	watch wait-log NAME REGEX [COUNT]      polls until the log has COUNT matches, or one
//	watch wait-metrics NAME REGEX [COUNT]  the same for /metrics
//	watch wait-passes NAME N               polls until N more passes have ended
//	watch stop NAME                        checks /healthz and sends SIGTERM; the loop must exit with 0
//	watch kill NAME                        sends SIGKILL
//	watch terminate-on NAME REGEX          sends SIGTERM while the next matching request is in flight
//	watch wait-exit NAME                   the loop must exit with 0
//
// The cluster, as its administrator and not recorded. TARGET is a name or a label selector such as app=web.
// "!" expects an error, such as that the object does not exist:
//
//	kube create-namespace NS...
//	kube apply FILE|DIR [NS]                       server-side, including any status in the manifests
//	kube delete RESOURCE NS TARGET
//	kube patch RESOURCE NS TARGET JSON             a merge patch
//	kube patch-status RESOURCE NS TARGET JSON      the same for the status subresource: {"status":{...}}
//	kube get RESOURCE NS [TARGET] JSONPATH         prints the result and a newline; lists have .items
//	kube wait RESOURCE NS [TARGET] JSONPATH REGEX  polls until the result matches
//	kube get-value NS SECRET [KEY]                 prints the decoded data and a newline;
//	                                               KEY defaults to SPRING_APPLICATION_JSON
//	kube get-workload-value RESOURCE NS NAME       the same for the Secret that the pod template references;
//	                                               fails if its hash differs
//	kube get-pod-config RESOURCE NS NAME           prints each VARIABLE=VALUE and /MOUNT/PATH=CONTENT
//	                                               of a new pod's first container, sorted
//	kube set-user NS SERVICEACCOUNT                sets the identity of later runs; "kube set-user admin" resets it
//
// Stand-ins for the kubelet and for a GitOps controller, which run until the script ends:
//
//	start-agents SCRIPT NS...  applies the output of "sh SCRIPT NS" to NS whenever it changes,
//	                           and runs the pods (see package kubelet). SCRIPT can cache its output
//	                           by $PUBLISHED_VERSION, that of the published ConfigMap named NS
//	start-app NS...            serves the metrics of the pods (see package testapp), and sets $APP to its HOST:PORT
//
// In a suite that has called StartArgoCD, every refresh of an Application completes at once, and changes nothing else.
// The label stand-in=paused suspends that for one Application.
//
// Files:
//
//	write-tenant DIR NAME [APPS] [KIND]  writes DIR/config.json and DIR/apps;
//	                                     19 Rollouts by default (see package sample)
//	replace FILE OLD NEW                 replaces every occurrence; OLD must occur, and \n is a newline
//	envsubst FILE...                     substitutes the variables that are set
//	store-stdout NAME                    sets a variable to the previous command's trimmed output
//	create-remote                        makes the working directory a clone of a new remote, $REMOTE,
//	                                     and pushes all files to main
package script
