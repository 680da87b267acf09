# make dist builds an archive for each platform, and their checksums. It needs tar, and zip for Windows.

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
DIST ?= dist
BUILD ?= CGO_ENABLED=0 go build -trimpath

.PHONY: dist clean $(PLATFORMS)

dist: $(PLATFORMS)
	cd "$(DIST)" && { sha256sum waybill_* 2>/dev/null || shasum -a 256 waybill_*; } > SHA256SUMS

clean:
	rm -rf "$(DIST)"/waybill_* "$(DIST)/SHA256SUMS"

$(PLATFORMS): export GOOS = $(@D)
$(PLATFORMS): export GOARCH = $(@F)
$(PLATFORMS): name = waybill_$(VERSION)_$(GOOS)_$(GOARCH)
$(PLATFORMS): clean
	mkdir -p "$(DIST)/$(name)"
	$(BUILD) -ldflags "-s -w -X main.release=$(VERSION)" -o "$(DIST)/$(name)/" ./cmd/waybill
	cp -R README.md docs $(if $(filter linux,$(GOOS)),cmd/waybill/waybill.service) "$(DIST)/$(name)/"
	@# The libraries' licenses ask to go along with a binary.
	@go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{else}}Go {{context.GOROOT}}{{end}}' ./cmd/waybill | sort -u | \
		while read -r module dir; do \
			printf '\n==== %s ====\n\n' "$$module"; \
			find "$$dir/" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) -exec cat {} +; \
		done > "$(DIST)/$(name)/THIRD_PARTY_LICENSES.txt"
	cd "$(DIST)" && $(if $(filter windows,$(GOOS)),zip -qr $(name).zip,tar -czf $(name).tar.gz) $(name) && rm -r $(name)
