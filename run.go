package waybill

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waybill/waybill/projections"
)

// Run processes messages and delivers webhooks until ctx ends or Close is called. It then
// lets running attempts finish, for at most the ShutdownTimeout. A node runs only once.
func (w *Waybill) Run(ctx context.Context) error { return w.run(ctx, nil) }

// ListenAndServe is Run with the HTTP API on the config's Listen.
func (w *Waybill) ListenAndServe(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", w.plan.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address to listen on", err)
	}
	return w.Serve(ctx, listener)
}

// Serve is Run with the HTTP API on a listener, which it closes.
func (w *Waybill) Serve(ctx context.Context, listener net.Listener) error {
	defer listener.Close()
	if address, isTCP := listener.Addr().(*net.TCPAddr); isTCP {
		publicURL, err := w.plan.urlFor(address.String())
		if err != nil {
			return err
		}
		w.publicURL.Store(publicURL)
	}
	return w.run(ctx, listener)
}

func (w *Waybill) run(ctx context.Context, listener net.Listener) error {
	if w.started.Swap(true) {
		return errors.New("this node has been started before; make a new one")
	}
	w.running.Lock()
	defer w.running.Unlock()
	defer w.stop()
	defer context.AfterFunc(ctx, w.stop)()
	if w.stopping.Err() != nil {
		return nil
	}
	leave, err := w.node.Join(context.WithoutCancel(ctx))
	if err != nil {
		return fmt.Errorf("take a lease: %w", err)
	}
	defer leave()
	w.logFindings(context.WithoutCancel(ctx))

	cutOff, cut := context.WithCancel(context.WithoutCancel(ctx))
	defer cut()
	var parts errgroup.Group
	start := func(part func() error) {
		parts.Go(func() error {
			defer w.stop()
			return part()
		})
	}
	drain := w.processor.Start(w.stopping, cutOff)
	start(func() error { drain(); return nil })
	start(func() error { w.hub.Run(w.stopping, cutOff); return nil })
	start(func() error { return w.store.Trail(w.stopping, projections.SearchFeed(w.store, w.plan.definitions)) })
	if listener != nil {
		start(func() error { return w.serveHTTP(cutOff, listener) })
		w.plan.Logger.Info("Waybill is serving", "listen", listener.Addr().String(), "url", w.URL(), "store", w.store.String(), "node", w.node.Name)
	}
	<-w.stopping.Done()
	defer time.AfterFunc(w.plan.ShutdownTimeout, cut).Stop()
	return parts.Wait()
}

func (w *Waybill) serveHTTP(cutOff context.Context, listener net.Listener) error {
	server := &http.Server{
		Handler: w.api, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 64<<10 + w.plan.limits.URL, ErrorLog: slog.NewLogLogger(w.plan.Logger.Handler(), slog.LevelDebug),
	}
	// What is still open by then has had its time.
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-w.stopping.Done():
		_ = server.Shutdown(cutOff)
		return nil
	}
}
