# An image for --on kubernetes, with a shell and the usual text tools for jobs made of commands.
#
#   docker build -t IMAGE .
#   docker build -t IMAGE --build-arg PACKAGE=./examples/wordcount .

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG PACKAGE=./cmd/quern
ARG TARGETARCH
RUN CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -o /out/ "$PACKAGE"

FROM debian:13-slim
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/ /usr/local/bin/
USER 65532:65532
