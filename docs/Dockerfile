# From the repository's top folder:
#   docker build -f docs/Dockerfile --build-arg VERSION="$(git describe --tags --always)" -t greenroom .
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY adapters adapters
COPY agents agents
COPY cmd cmd
COPY config config
COPY migrations migrations
COPY venues venues
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -tags goolm -trimpath -ldflags "-s -w -X main.stampedVersion=$VERSION" -o /out/greenroom ./cmd/greenroom \
    && mkdir /out/data

# With --target tools: git and a shell, for commands and MCP programs. Landlock confines them.
FROM debian:13-slim AS tools
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git tini \
    && rm -rf /var/lib/apt/lists/* \
    && groupadd --gid 65532 nonroot \
    && useradd --uid 65532 --gid 65532 --create-home nonroot
COPY --from=build /out/greenroom /usr/local/bin/greenroom
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
ENV GREENROOM_DATABASE=sqlite:/data/greenroom.db XDG_CACHE_HOME=/data/cache
VOLUME /data
WORKDIR /etc/greenroom
EXPOSE 8787
# tini collects the processes that commands leave behind.
ENTRYPOINT ["/usr/bin/tini", "--", "/usr/local/bin/greenroom"]
CMD ["serve", "--listen", "0.0.0.0:8787"]

# The default: root certificates and a user that is not root; no shell.
FROM gcr.io/distroless/static-debian13:nonroot
COPY --from=build /out/greenroom /usr/local/bin/greenroom
COPY --from=build --chown=65532:65532 /out/data /data
ENV GREENROOM_DATABASE=sqlite:/data/greenroom.db XDG_CACHE_HOME=/data/cache
VOLUME /data
WORKDIR /etc/greenroom
EXPOSE 8787
ENTRYPOINT ["/usr/local/bin/greenroom"]
CMD ["serve", "--listen", "0.0.0.0:8787"]
