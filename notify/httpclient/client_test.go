package httpclient_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/waybill/waybill/notify/httpclient"
)

// roundTrip sends one request to a loopback server, whatever host the target names.
func roundTrip(t *testing.T, target httpclient.Target, replyLimit int, handler http.HandlerFunc) *httpclient.Response {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	client, err := httpclient.NewClient(target, httpclient.Network{
		Dial: func(ctx context.Context, kind, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, kind, server.Listener.Addr().String())
		},
		Proxy: http.ProxyURL(nil),
	}, nil)
	require.NoError(t, err)
	defer client.Close()
	response, err := client.Send(t.Context(), httpclient.Request{ID: "id", Body: []byte("{}"), ReplyLimit: replyLimit})
	require.NoError(t, err)
	return response
}

var plain = httpclient.Target{URL: "http://hooks.test"}

func TestSendKeepsURLUnchanged(t *testing.T) {
	for _, rest := range []string{
		":443/a%2Fb/%7e?sp=%2Frun&x=a+b&y=%20&&z", "/a|b/{c}/%2f?q=[1]", "//a/../b/./?", "/a;b=c,d@e:f", "/?sig=" + strings.Repeat("x", 300),
	} {
		response := roundTrip(t, httpclient.Target{URL: plain.URL + rest}, 1024, func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprint(w, r.ContentLength, " ", r.Host, r.RequestURI)
		})
		require.Equal(t, "2 hooks.test"+rest, string(response.Body))
	}
}

func TestSendParsesRetryAfter(t *testing.T) {
	// The receiver's clock is an hour behind.
	behind := time.Now().Add(-time.Hour).UTC()
	for value, want := range map[string]time.Duration{
		"120": 2 * time.Minute, "": 0, "-5": 0, "soon": 0, "99999999999999999999": (1<<31 - 1) * time.Second,
		behind.Add(time.Minute).Format(http.TimeFormat): time.Minute, behind.Add(-time.Minute).Format(http.TimeFormat): 0,
	} {
		response := roundTrip(t, plain, 0, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Date", behind.Format(http.TimeFormat))
			w.Header().Set("Retry-After", value)
		})
		require.Equal(t, want, response.RetryAfter, value)
	}
}

func TestSendTruncatesResponseAtLimit(t *testing.T) {
	for size, cut := range map[int]bool{100: false, 101: true, 1 << 20: true} {
		response := roundTrip(t, plain, 100, func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, size)) })
		require.Len(t, response.Body, 100)
		require.Equal(t, cut, response.Truncated)
	}
}

func TestResponseTextRedactsSecrets(t *testing.T) {
	long := "HUSH" + strings.Repeat("0123456789", 40)
	target := httpclient.Target{URL: plain.URL + "/in/HUSH-in-the-path?a=1&sig=HUSH%2Bin%2Fquery", Bearer: long, Headers: map[string]string{"X-Key": "Key HUSH-header"}}
	uri := strings.TrimPrefix(target.URL, plain.URL)
	for name, reply := range map[string]string{
		"as sent": uri, "decoded": "HUSH+in/query", "in JSON": strings.NewReplacer("/", `\/`, "&", `\u0026`).Replace(uri),
		"in a URL": url.QueryEscape(uri), "header": "HUSH-header", "across the limit": strings.Repeat(".", 1020) + long,
		"until the reading ends": strings.Repeat(long, 100),
	} {
		response := roundTrip(t, target, 1024+httpclient.RedactMargin, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, reply) })
		require.NotEmpty(t, response.Text(1024), name)
		require.NotContains(t, response.Text(1024), "HUSH", name)
	}
}

func TestAlsoRedactLeavesTheClientsOwnErrorsWhole(t *testing.T) {
	refuse := func(context.Context, string, string) (net.Conn, error) { return nil, errors.New("connection refused") }
	client, err := httpclient.NewClient(plain, httpclient.Network{Dial: refuse, Proxy: http.ProxyURL(nil)}, nil)
	require.NoError(t, err)
	client.AlsoRedact([]string{"connection"})
	_, err = client.Send(t.Context(), httpclient.Request{})
	require.ErrorContains(t, err, "connection refused")
}
