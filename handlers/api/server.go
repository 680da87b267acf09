// Package api serves Waybill over HTTP.
//
// It is internal to Waybill.
package api

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/go-chi/chi/v5"
	"golang.org/x/sync/semaphore"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/access"
	"github.com/waybill/waybill/handlers/commands"
	"github.com/waybill/waybill/handlers/processor"
	"github.com/waybill/waybill/handlers/queries"
	"github.com/waybill/waybill/notify"
)

// Options are what a Server works with.
type Options struct {
	Commands  *commands.Commands
	Queries   *queries.Queries
	Processor *processor.Processor
	Hub       *notify.Hub
	Gate      *access.Gate
	Logger    *slog.Logger
	// Stopping ends when the server begins to shut down, and with it every wait.
	Stopping context.Context
	AuditOptions
	OperationOptions
}

// Server is the HTTP API.
type Server struct {
	Options
	router *chi.Mux
	// memory bounds the bytes of the large request bodies that are held at once.
	memory *semaphore.Weighted
	// fullQueues holds a *fullQueue for each queue that has refused a message.
	fullQueues sync.Map
}

// New makes a server.
func New(options Options) *Server {
	s := &Server{Options: options, router: chi.NewRouter(), memory: semaphore.NewWeighted(bodiesInMemory(options.Commands.Limits))}
	for _, rt := range s.routes() {
		s.router.Method(rt.method, rt.path, s.serve(rt))
	}
	s.router.NotFound(s.serve(route{needs: anyone, handle: noRoute}))
	s.router.MethodNotAllowed(s.serve(route{needs: anyone, handle: s.wrongMethod}))
	return s
}

// Routes lists what is served, each as a method and a path.
func (s *Server) Routes() (routes []string) {
	for _, rt := range s.routes() {
		routes = append(routes, rt.method+" "+rt.path)
	}
	return routes
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	routing := chi.NewRouteContext()
	routing.RoutePath = s.Gate.LocalPath(r)
	if r.Method == http.MethodHead {
		routing.RouteMethod = http.MethodGet
	}
	s.router.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), chi.RouteCtxKey, routing)))
}

// exchange is one request and its answer.
type exchange struct {
	*Server
	w      http.ResponseWriter
	r      *http.Request
	ctx    context.Context
	caller *domain.Caller
	params *queries.Params
	// held is the share of the server's memory that the body takes.
	held int64
	// soap is the envelope's namespace, if the request is a SOAP call.
	soap string
}

func (s *Server) serve(rt route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		x := &exchange{Server: s, w: w, r: r, ctx: r.Context()}
		defer x.releaseBody()
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox")
		x.expectBody()
		if err := x.run(rt); err != nil {
			x.refuse(err)
		}
	}
}

func (x *exchange) run(rt route) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	if err := x.admit(rt.needs); err != nil {
		return err
	}
	if limit := x.Commands.Limits.URL; len(x.r.RequestURI) > limit {
		return domain.Refuse(domain.TooLarge, "limit_exceeded", "the URL is %d bytes long, and the limit is %s (limits.url)", len(x.r.RequestURI), domain.ByteSize(limit))
	}
	values, err := url.ParseQuery(x.r.URL.RawQuery)
	if err != nil {
		return domain.Refuse(domain.Malformed, "invalid_parameter", "the query cannot be read (%v); percent-encode its values", err)
	}
	if x.params = queries.NewParams(values); !rt.takesParams && rt.needs > anyone {
		if err := x.params.Err(); err != nil {
			return err
		}
	}
	return rt.handle(x)
}

func (x *exchange) admit(needs clearance) (err error) {
	if needs == probe {
		return nil
	}
	if err := x.Gate.Admit(x.r); err != nil || needs == anyone {
		return err
	}
	if x.caller, err = x.Gate.Identify(x.r); err != nil {
		return err
	}
	switch needs {
	case admin:
		return x.caller.NeedAdmin()
	case reader:
		return x.caller.NeedReader()
	}
	return nil
}

// part returns a variable part of the path.
func (x *exchange) part(name string) string {
	escaped := chi.URLParam(x.r, name)
	if text, err := url.PathUnescape(escaped); err == nil {
		return text
	}
	return escaped
}

func (x *exchange) messageID() domain.MessageID { return domain.MessageID(x.part("id")) }

// untilShutdown returns a context for a long wait, which also ends after a time unless that is zero.
func (x *exchange) untilShutdown(longest time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(x.ctx)
	if longest > 0 {
		cancel()
		ctx, cancel = context.WithTimeout(x.ctx, longest)
	}
	forget := context.AfterFunc(x.Stopping, cancel)
	return ctx, func() {
		forget()
		cancel()
	}
}

// link returns the public URL of a path.
func (s *Server) link(path string) string { return s.Gate.PublicURL().String() + path }

func noRoute(x *exchange) error {
	return domain.Refuse(domain.NotFound, "route_not_found", "there is no route %s; the API is under %s, and /openapi.json lists it", domain.Quote(x.r.URL.Path), v1)
}

func (s *Server) wrongMethod(x *exchange) error {
	var allowed []string
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
		if s.router.Match(chi.NewRouteContext(), method, chi.RouteContext(x.ctx).RoutePath) {
			allowed = append(allowed, method)
		}
	}
	if len(allowed) == 0 {
		return noRoute(x)
	}
	x.w.Header().Set("Allow", strings.Join(allowed, ", "))
	return newProblem(http.StatusMethodNotAllowed, "method_not_allowed", "this route takes "+strings.Join(allowed, ", ")+", and not "+domain.Quote(x.r.Method))
}

// Serves reports whether there is something to GET at a path.
func (s *Server) Serves(path string) bool {
	return s.router.Match(chi.NewRouteContext(), http.MethodGet, path)
}
