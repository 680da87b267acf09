VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST ?= dist

.PHONY: dist
dist:
	rm -rf $(DIST)/waybill_* $(DIST)/SHA256SUMS
	set -e; for platform in $(PLATFORMS); do \
		name=waybill_$(VERSION)_$${platform%/*}_$${platform#*/}; \
		mkdir -p $(DIST)/$$name; \
		CGO_ENABLED=0 GOOS=$${platform%/*} GOARCH=$${platform#*/} \
			go build -trimpath -ldflags "-s -w -X main.release=$(VERSION)" -o $(DIST)/$$name/ ./cmd/waybill; \
		cp -R README.md docs cmd/waybill/waybill.service $(DIST)/$$name/; \
		tar -C $(DIST) -czf $(DIST)/$$name.tar.gz $$name; \
		rm -r $(DIST)/$$name; \
	done
	cd $(DIST) && { sha256sum waybill_*.tar.gz 2>/dev/null || shasum -a 256 waybill_*.tar.gz; } > SHA256SUMS
