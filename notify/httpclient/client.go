package httpclient

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/waybill/waybill/notify/tracing"
)

// Client sends to one target. It is safe for concurrent use.
type Client struct {
	target Target
	route  *route
	tokens *tokenSource
	// redactor hides all of the target's Secrets, and credentials only its Credentials. replies adds those of AlsoRedact to the Secrets.
	redactor, credentials, replies redactor
}

// NewClient makes a client for a target that has passed its Check. guard is nil for a trusted one.
func NewClient(target Target, network Network, guard *Guard) (*Client, error) {
	targetRoute, err := newRoute(target.URL, &target, network, guard)
	if err != nil {
		return nil, err
	}
	var tokens *tokenSource
	if target.OAuth2 != nil {
		tokenRoute, err := newRoute(target.OAuth2.TokenURL, &target, network, guard)
		if err != nil {
			return nil, err
		}
		tokens = newTokenSource(target.OAuth2, tokenRoute)
	}
	secrets := newRedactor(target.Secrets()...)
	return &Client{
		target: target, route: targetRoute, tokens: tokens,
		redactor: secrets, replies: secrets, credentials: newRedactor(target.Credentials()...),
	}, nil
}

// AlsoRedact hides further secrets in the text of responses. It has to be called before the first request.
func (c *Client) AlsoRedact(secrets []string) { c.replies = c.replies.with(secrets...) }

// Close ends the connections that are idle.
func (c *Client) Close() {
	c.route.transport.CloseIdleConnections()
	if c.tokens != nil {
		c.tokens.route.transport.CloseIdleConnections()
	}
}

// Request is what to send.
type Request struct {
	// Method is POST if it is empty.
	Method string
	// ID is signed with the body, and is the same on each attempt.
	ID     string
	Header http.Header
	Body   []byte
	// Stream, if set, is sent in place of Body.
	Stream *io.SectionReader
	// Trace is the traceparent of the message that the request is about.
	Trace string
	// ReplyLimit is the maximum number of response bytes to read.
	ReplyLimit int
	// ReadReply, if set, reads the body in place of ReplyLimit, and sets the response's Body, Truncated and Incomplete.
	ReadReply func(ctx context.Context, response *Response, body io.Reader) error
}

// openBody returns a new reader of the body, and its length.
func (r *Request) openBody() (io.Reader, int64) {
	if r.Stream != nil {
		return io.NewSectionReader(r.Stream, 0, r.Stream.Size()), r.Stream.Size()
	}
	return bytes.NewReader(r.Body), int64(len(r.Body))
}

func (r *Request) readReply(ctx context.Context, response *Response, body io.Reader) error {
	if r.ReadReply != nil {
		return r.ReadReply(ctx, response, body)
	}
	data, err := io.ReadAll(io.LimitReader(body, int64(r.ReplyLimit)+1))
	response.Body = data[:min(len(data), r.ReplyLimit)]
	response.Truncated = len(data) > r.ReplyLimit
	response.Incomplete = err != nil
	return nil
}

// Response is a receiver's response.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
	// Truncated is set if the body went on past the limit; Incomplete, if it broke off.
	Truncated, Incomplete bool
	RetryAfter            time.Duration
	client                *Client
	// token is the derived credential that the request carried, if any. It is redacted too.
	token string
}

// OK reports whether the status is 2xx.
func (r *Response) OK() bool { return r.Status >= 200 && r.Status < 300 }

// IsOutageStatus reports whether a status says that a server, or the one behind a proxy, takes no requests for now.
func IsOutageStatus(status int) bool {
	switch status {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return true
	}
	return false
}

// Text returns the start of the body, without any secret that the receiver repeated.
func (r *Response) Text(limit int) string {
	// A secret that straddles the limit has to be seen whole.
	secrets := r.client.replies.with(r.token)
	seen := min(len(r.Body), limit+RedactMargin)
	text := secrets.redact(string(r.Body[:seen]))
	if r.Truncated || r.Incomplete || seen < len(r.Body) {
		text = secrets.trimPartial(text)
	}
	return text[:min(len(text), limit)]
}

// Data returns the whole body, with any credential that the receiver repeated redacted.
func (r *Response) Data() []byte {
	if len(r.Body) == 0 {
		return nil
	}
	return []byte(r.client.credentials.with(r.token).redact(string(r.Body)))
}

// Error is a request that got no response. Its text holds no secret.
type Error struct {
	text string
	// Unreachable is set if no connection could be made or the token issuer is down, so nothing was sent.
	Unreachable bool
	// Throttled is set if the issuer answered 429, and RetryAfter is the pause that it asked for.
	Throttled  bool
	RetryAfter time.Duration
}

func (e *Error) Error() string { return e.text }

// Send makes one request. ctx bounds all of it, the reading of the response included.
// Its error is always an *Error.
func (c *Client) Send(ctx context.Context, r Request) (*Response, error) {
	request := (&http.Request{Method: r.Method, URL: c.route.url, Header: http.Header{"User-Agent": {"Waybill"}}}).WithContext(ctx)
	if r.Method == "" {
		request.Method = http.MethodPost
		c.target.Sign(request.Header, &r, time.Now())
	}
	if _, length := r.openBody(); length > 0 {
		// With a length the body is not chunked, which would start a flow with no data.
		request.GetBody = func() (io.ReadCloser, error) {
			body, _ := r.openBody()
			return io.NopCloser(body), nil
		}
		request.Body, _ = request.GetBody()
		request.ContentLength = length
	}
	maps.Copy(request.Header, r.Header)
	if traceparent := tracing.Traceparent(ctx); traceparent != "" {
		request.Header.Set(tracing.TraceHeader, traceparent)
	}
	token, err := c.authorize(request)
	if err != nil {
		return nil, c.newError(ctx, err)
	}
	response, err := c.route.RoundTrip(request)
	if err != nil {
		return nil, c.newError(ctx, err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusUnauthorized && c.tokens != nil {
		c.tokens.invalidate()
	}
	reply := &Response{Status: response.StatusCode, Header: response.Header, RetryAfter: retryAfter(response.Header, time.Now()), client: c, token: token}
	if err := r.readReply(ctx, reply, response.Body); err != nil {
		return nil, &Error{text: "the reply cannot be kept: " + err.Error()}
	}
	return reply, nil
}

// authorize sets the target's headers and credentials. It returns a credential that is derived, and so not among the
// target's Secrets: an OAuth2 token, or the encoded form of HTTP Basic.
func (c *Client) authorize(request *http.Request) (string, error) {
	for name, value := range c.target.Headers {
		request.Header.Set(name, value)
	}
	user := request.URL.User
	switch {
	case user != nil:
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
		return strings.TrimPrefix(request.Header.Get("Authorization"), "Basic "), nil
	case c.target.Bearer != "":
		request.Header.Set("Authorization", "Bearer "+c.target.Bearer)
	case c.tokens != nil:
		token, err := c.tokens.token(request.Context())
		if err != nil {
			return "", err
		}
		request.Header.Set("Authorization", "Bearer "+token)
		return token, nil
	}
	return "", nil
}

func (c *Client) newError(ctx context.Context, err error) *Error {
	op, isOp := errors.AsType[*net.OpError](err)
	failure := &Error{text: c.redactor.redact(err.Error()), Unreachable: isOp && (op.Op == "dial" || op.Op == "proxyconnect")}
	outage, issuerIsDown := errors.AsType[*issuerOutage](err)
	switch {
	case issuerIsDown:
		failure.Unreachable = true
		failure.Throttled = outage.throttled
		failure.RetryAfter = outage.retryAfter
	case errors.Is(ctx.Err(), context.DeadlineExceeded) && !failure.Unreachable:
		failure.text = "no answer within the timeout"
	case errors.Is(err, io.EOF):
		failure.text = "the connection was closed before an answer came"
	}
	return failure
}

// retryAfter reads seconds or an HTTP date. A date is measured from the receiver's own
// Date where that gives the longer wait, since clocks differ.
func retryAfter(header http.Header, now time.Time) time.Duration {
	value := strings.TrimSpace(header.Get("Retry-After"))
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil || errors.Is(err, strconv.ErrRange) {
		return time.Duration(seconds) * time.Second
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if sent, err := http.ParseTime(header.Get("Date")); err == nil && sent.Before(now) {
		now = sent
	}
	return max(until.Sub(now), 0)
}
