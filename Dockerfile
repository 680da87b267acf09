# This project's tests do not build this image.
#
#   docker build -t waybill .
#   docker run -p 8080:8080 -v ./waybill.yaml:/data/waybill.yaml:ro -v waybill:/data waybill
#
# The config needs listen: 0.0.0.0:8080, and with that access and public_url.

FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w" -o /waybill ./cmd/waybill && mkdir /empty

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
