# The sidecar of Argo CD's repo-server. Build it from the project's root directory:
#   docker build -f argocd-cmp/Dockerfile --build-arg ARGOCD_IMAGE=IMAGE_OF_YOUR_REPO_SERVER -t YOUR_REGISTRY/tiersecret-cmp:v0.1.0 .

# The image that your repo-server runs. It provides the same Helm, Kustomize, git and ssh, and the Git credential helper.
ARG ARGOCD_IMAGE

FROM golang:1.27-alpine AS plugin
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=v0.0.0-dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w -X main.version=${VERSION}" -o /out/ ./cmd/...

FROM ${ARGOCD_IMAGE}
# Both programs: the example Jobs run kubectl-tiersecret from this image.
COPY --from=plugin /out/ /usr/local/bin/
COPY plugin.yaml /home/argocd/cmp-server/config/plugin.yaml
# The root file system is read-only, and Helm writes its caches to the home directory.
ENV HOME=/tmp
# The repo-server's user, which must be able to open the sidecar's socket.
USER 999
# The pod's init container copies this program.
ENTRYPOINT ["/var/run/argocd/argocd-cmp-server"]
