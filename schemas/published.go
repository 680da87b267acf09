package schemas

import _ "embed" // for the two files

// OpenAPI describes the HTTP API.
//
//go:embed openapi.json
var OpenAPI []byte

// Config is the JSON Schema of waybill.yaml, which is published at ConfigPath.
//
//go:embed config.json
var Config []byte

// ConfigPath is below /schemas/.
const ConfigPath = "config.json"
