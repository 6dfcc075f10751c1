FROM golang:1.26 AS build
WORKDIR /src
COPY . .
# These are the flags of .goreleaser.yaml.
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -tags arrow_json_stdlib,grpcnotrace \
      -gcflags=github.com/apache/arrow-go/v18/arrow/compute/...=-d=inlfuncswithclosures=0 \
      -gcflags=github.com/aws/...=-d=inlfuncswithclosures=0 \
      -gcflags=google.golang.org/...=-l -gcflags=github.com/Azure...=-l \
      -o /out/usr/local/bin/firecube ./cmd/firecube \
    && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ca-certificates.crt \
    && install -d -m 1777 /out/tmp

FROM scratch
COPY --from=build /out /
ENV PATH=/usr/local/bin
USER 65532:65532
ENTRYPOINT ["firecube"]
