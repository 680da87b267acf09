package content

import (
	"bytes"
	"encoding/xml"
	"io"
)

// The namespaces of a SOAP envelope.
const (
	SOAP11 = "http://schemas.xmlsoap.org/soap/envelope/"
	SOAP12 = "http://www.w3.org/2003/05/soap-envelope"
)

// SOAPNamespace returns the namespace of the envelope that content begins with, if it does.
// It reads only the start, so it also answers for a document that is broken further on.
func SOAPNamespace(data []byte, contentType string) string {
	const start = 8 << 10
	text, _ := Decode(data[:min(len(data), start)], CharsetOf(contentType))
	if sniff(text) != XML {
		return ""
	}
	decoder := xml.NewDecoder(bytes.NewReader(text))
	decoder.CharsetReader = func(_ string, decoded io.Reader) (io.Reader, error) { return decoded, nil }
	for {
		token, err := decoder.Token()
		if err != nil {
			return ""
		}
		if root, is := token.(xml.StartElement); is {
			return envelopeNamespace(root.Name)
		}
	}
}

func envelopeNamespace(root xml.Name) string {
	if root.Local == "Envelope" && (root.Space == SOAP11 || root.Space == SOAP12) {
		return root.Space
	}
	return ""
}

// InEnvelope wraps XML, in which the prefix soap stands for the envelope's namespace.
func InEnvelope(namespace, body string) []byte {
	return []byte(xml.Header + `<soap:Envelope xmlns:soap="` + namespace + `"><soap:Body>` + body + "</soap:Body></soap:Envelope>\n")
}
