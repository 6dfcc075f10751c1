FROM golang:1.26 AS build
WORKDIR /src
COPY . .
# A release needs no debug symbols, no second JSON library and no debugging pages of gRPC.
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -tags arrow_json_stdlib,grpcnotrace \
      -o /out/usr/local/bin/firecube ./cmd/firecube \
    && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ca-certificates.crt \
    && install -d -m 1777 /out/tmp

FROM scratch
COPY --from=build /out /
ENV PATH=/usr/local/bin
USER 65532:65532
ENTRYPOINT ["firecube"]
