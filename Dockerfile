# This image has never been built by the project. docs/production.md says how to run it.

FROM golang:1.26 AS build
ARG VERSION=devel
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /waybill ./cmd/waybill && mkdir /empty

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build --chown=65532:65532 /empty /data
COPY --from=build --chown=65532:65532 /empty /tmp
COPY --from=build /waybill /waybill
USER 65532:65532
WORKDIR /data
EXPOSE 8080
ENTRYPOINT ["/waybill"]
CMD ["serve"]
