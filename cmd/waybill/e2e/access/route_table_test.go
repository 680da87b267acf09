package access_test

// rule says who gets through to a route.
type rule int

const (
	anyone rule = iota
	// everyCaller includes subscribers, and known does not.
	everyCaller
	known
	anyReader
	admin
	// owner is an admin or a subscriber, and deliveryReader a reader or a subscriber.
	owner
	deliveryReader
	subscriberOnly
	// The rest are about something of the queue Payroll, which to a stranger does not exist.
	knowsQueue
	sends
	reads
	operates
	works
)

// probe is one request to a route. Variables with a $ are filled in by the fixture.
type probe struct {
	route, path, body string
	rule              rule
}

const v1 = "/api/v1"

// probes are in an order in which what they name is still there. A path is left out if it is the route's.
var probes = []probe{
	{"GET /healthz", "", "", anyone},
	{"GET /readyz", "", "", anyone},
	{"OPTIONS " + v1 + "/cloudevents", "", "", anyone},
	{"GET /openapi.json", "", "", anyone},
	{"GET /connector.json", "", "", anyone},
	{"GET /signing-key.pem", "", "", anyone},
	{"GET /checkpoint-key", "", "", anyone},
	{"GET /checkpoint", "", "", everyCaller},
	{"GET /schemas/*", "/schemas/business-events/waybill.queue.full.json", "", anyone},
	{"GET /assets/{name}", "/assets/console.js", "", anyone},
	{"GET /sign-in", "", "", anyone},
	{"GET /sign-in/provider", "", "", anyone},
	{"GET /metrics", "", "", anyReader},

	{"GET /", "", "", everyCaller},
	{"GET /messages", "", "", anyReader},
	{"GET /messages.csv", "", "", anyReader},
	{"GET /messages/{id}", "/messages/$message", "", reads},
	{"GET /messages/{id}/edit", "/messages/$message/edit", "", operates},
	{"GET /dead-letters", "", "", anyReader},
	{"GET /trash", "", "", anyReader},
	{"GET /projections", "", "", anyReader},
	{"GET /projections/{name}", "/projections/$projection", "", reads},
	{"GET /projections/{name}/rows/{id}", "/projections/$projection/rows/1", "", reads},
	{"GET /projections/{name}/errors", "/projections/$projection/errors", "", reads},
	{"GET /bundles", "", "", anyReader},
	{"GET /bundles/{id}", "/bundles/$bundle", "", reads},
	{"GET /queues", "", "", known},
	{"GET /queues/{queue}", "/queues/$queue", "", knowsQueue},
	{"GET /types", "", "", known},
	{"GET /types/{type}", "/types/$type", "", knowsQueue},
	{"GET /send", "", "", known},
	{"GET /session", "", "", everyCaller},
	{"GET /business-events", "", "", everyCaller},
	{"GET /business-events/{id}", "/business-events/waybill.message.processed", "", everyCaller},
	{"GET /endpoints", "", "", owner},
	{"GET /endpoints/{name}", "/endpoints/hook", "", owner},
	{"GET /subscribers", "", "", admin},
	{"GET /subscribers/{name}", "/subscribers/by-token", "", admin},
	{"GET /deliveries", "", "", deliveryReader},
	{"GET /deliveries/{id}", "/deliveries/$delivery", "", reads},
	{"GET /audit", "", "", anyReader},
	{"GET /proofs", "", "", anyReader},
	{"GET /inboxes", "", "", admin},
	{"GET /inboxes/{name}/refused/{position}", "/inboxes/plant/refused/$refusal", "", admin},
	{"GET /nodes", "", "", admin},

	{"GET " + v1 + "/messages", "", "", anyReader},
	{"GET " + v1 + "/messages/{id}", v1 + "/messages/$message", "", reads},
	{"GET " + v1 + "/messages/{id}/content", v1 + "/messages/$message/content", "", reads},
	{"GET " + v1 + "/messages/{id}/log", v1 + "/messages/$message/log", "", reads},
	{"GET " + v1 + "/failures", "", "", anyReader},
	{"GET " + v1 + "/bundles", "", "", anyReader},
	{"GET " + v1 + "/bundles/{id}", v1 + "/bundles/$bundle", "", reads},
	{"GET " + v1 + "/queues", "", "", known},
	{"GET " + v1 + "/queues/{queue}", v1 + "/queues/$queue", "", knowsQueue},
	{"GET " + v1 + "/types", "", "", known},
	{"GET " + v1 + "/types/{type}", v1 + "/types/$type", "", knowsQueue},
	{"GET " + v1 + "/events", "", "", anyReader},
	{"GET " + v1 + "/events/stream", v1 + "/events/stream?after=0", "", anyReader},
	{"GET " + v1 + "/events/export", "", "", anyReader},
	{"GET " + v1 + "/log/consistency", v1 + "/log/consistency?from=1&to=2", "", everyCaller},
	{"GET " + v1 + "/messages/{id}/proof", v1 + "/messages/$message/proof", "", reads},
	{"POST " + v1 + "/log/rotate-key", "", "", admin},
	{"POST " + v1 + "/log/restored", "", "", admin},
	{"GET " + v1 + "/projections", "", "", anyReader},
	{"GET " + v1 + "/projections/{name}", v1 + "/projections/$projection", "", reads},
	{"GET " + v1 + "/projections/{name}/rows", v1 + "/projections/$projection/rows", "", reads},
	{"GET " + v1 + "/projections/{name}/rows/{id}", v1 + "/projections/$projection/rows/1", "", reads},
	{"GET " + v1 + "/projections/{name}/totals", v1 + "/projections/$projection/totals", "", reads},
	{"GET " + v1 + "/projections/{name}/errors", v1 + "/projections/$projection/errors", "", reads},
	{"GET " + v1 + "/nodes", "", "", admin},
	{"POST " + v1 + "/config/reload", "", "", admin},
	{"GET " + v1 + "/types/{type}/columns", v1 + "/types/$type/columns", "", knowsQueue},
	{"GET " + v1 + "/inboxes", "", "", admin},
	{"GET " + v1 + "/inboxes/{name}", v1 + "/inboxes/plant", "", admin},
	{"GET " + v1 + "/inboxes/{name}/refused/{position}", v1 + "/inboxes/plant/refused/$refusal", "", admin},
	{"GET " + v1 + "/inboxes/{name}/refused/{position}/content", v1 + "/inboxes/plant/refused/$refusal/content", "", admin},
	{"GET " + v1 + "/outboxes", "", "", admin},
	{"GET " + v1 + "/outboxes/{name}", v1 + "/outboxes/shop", "", admin},
	{"GET " + v1 + "/business-events", "", "", everyCaller},
	{"GET " + v1 + "/business-events/{id}", v1 + "/business-events/waybill.queue.full", "", everyCaller},
	{"GET " + v1 + "/business-events/{id}/schema", v1 + "/business-events/waybill.queue.full/schema", "", everyCaller},
	{"GET " + v1 + "/business-events/{id}/payload-schema", v1 + "/business-events/waybill.queue.full/payload-schema", "", everyCaller},
	{"GET " + v1 + "/business-events/{id}/sample", v1 + "/business-events/waybill.message.processed/sample", "", everyCaller},
	{"GET " + v1 + "/deliveries", "", "", deliveryReader},
	{"GET " + v1 + "/deliveries/{id}", v1 + "/deliveries/$delivery", "", reads},
	{"GET " + v1 + "/deliveries/{id}/payload", v1 + "/deliveries/$delivery/payload", "", reads},
	{"POST " + v1 + "/deliveries/{id}/resend", v1 + "/deliveries/$delivery/resend", "", operates},

	{"POST " + v1 + "/messages", "", `{"type": "$type", "content": 1}`, sends},
	{"POST " + v1 + "/queues/{queue}/messages", v1 + "/queues/$queue/messages?type=Note", "1", sends},
	{"POST " + v1 + "/cloudevents", "", `{"specversion": "1.0", "id": "1", "source": "erp", "type": "Note", "queue": "$queue", "data": {}}`, sends},
	{"POST /api/services/SysMessageServices/SysMessageService/SendMessage", "", `{"_companyId": "A", "_messageQueue": "$queue", "_messageType": "Note", "_messageContent": "{}"}`, sends},

	{"POST " + v1 + "/queues/{queue}/claims", v1 + "/queues/$queue/claims", `{"wait": "0s"}`, works},
	{"PUT " + v1 + "/messages/{id}/content", v1 + "/messages/$message/content", "2", operates},
	{"POST " + v1 + "/messages/{id}/process", v1 + "/messages/$message/process", "", operates},
	{"POST " + v1 + "/messages/{id}/replay", v1 + "/messages/$message/replay", "", operates},
	{"POST " + v1 + "/messages/{id}/queue", v1 + "/messages/$message/queue", "", operates},
	{"POST " + v1 + "/messages/{id}/cancel", v1 + "/messages/$message/cancel", "", operates},
	{"POST " + v1 + "/messages/{id}/trash", v1 + "/messages/$message/trash", "", operates},
	{"POST " + v1 + "/messages/{id}/restore", v1 + "/messages/$message/restore", "", operates},
	{"POST " + v1 + "/messages/bulk", "", `{"action": "restore", "filter": {"key": "none"}}`, anyReader},
	{"PATCH " + v1 + "/queues/{queue}", v1 + "/queues/$queue", `{"tasks": 2}`, operates},
	{"POST " + v1 + "/queues/{queue}/pause", v1 + "/queues/$queue/pause", "", operates},
	{"POST " + v1 + "/queues/{queue}/resume", v1 + "/queues/$queue/resume", "", operates},
	{"POST " + v1 + "/queues/{queue}/run", v1 + "/queues/$queue/run", "", operates},
	{"POST " + v1 + "/inboxes/{name}/refused/{position}/resend", v1 + "/inboxes/plant/refused/$refusal/resend", `{"type": "Note"}`, admin},
	{"PATCH " + v1 + "/types/{type}", v1 + "/types/Note", `{"active": true}`, admin},

	{"GET " + v1 + "/endpoints", "", "", owner},
	{"POST " + v1 + "/endpoints", "", `{"name": "new", "url": "$receiver"}`, owner},
	{"GET " + v1 + "/endpoints/{name}", v1 + "/endpoints/spare", "", owner},
	{"PATCH " + v1 + "/endpoints/{name}", v1 + "/endpoints/spare", `{"timeout": "5s"}`, owner},
	{"GET " + v1 + "/endpoints/{name}/secret", v1 + "/endpoints/hook/secret", "", admin},
	{"POST " + v1 + "/endpoints/{name}/test", v1 + "/endpoints/spare/test", "", owner},
	{"POST " + v1 + "/endpoints/{name}/preview", v1 + "/endpoints/spare/preview", "", owner},
	{"POST " + v1 + "/endpoints/{name}/retry", v1 + "/endpoints/spare/retry", "", owner},
	{"GET " + v1 + "/endpoints/{name}/events", v1 + "/endpoints/pulled/events", "", owner},
	{"POST " + v1 + "/endpoints/{name}/ack", v1 + "/endpoints/pulled/ack", `{"ids": []}`, owner},
	{"POST " + v1 + "/endpoints/{name}/pause", v1 + "/endpoints/spare/pause", "", owner},
	{"POST " + v1 + "/endpoints/{name}/resume", v1 + "/endpoints/spare/resume", "", owner},
	{"POST " + v1 + "/endpoints/{name}/rotate-secret", v1 + "/endpoints/spare/rotate-secret", "", owner},
	{"POST " + v1 + "/endpoints/{name}/replay", v1 + "/endpoints/spare/replay", `{"after": 0}`, owner},
	{"POST " + v1 + "/endpoints/{name}/resend-failed", v1 + "/endpoints/spare/resend-failed", "", owner},
	{"POST " + v1 + "/endpoints/{name}/fail-pending", v1 + "/endpoints/spare/fail-pending", "", owner},
	{"POST " + v1 + "/endpoints/{name}/activations", v1 + "/endpoints/spare/activations", `{"activations": [{"states": ["Canceled"]}]}`, owner},
	{"GET " + v1 + "/activations", "", "", owner},
	{"POST " + v1 + "/activations", "", `{"endpoint": "spare", "states": ["Canceled"]}`, owner},
	{"DELETE " + v1 + "/activations/{id}", v1 + "/activations/$activation", "", owner},
	{"DELETE " + v1 + "/endpoints/{name}", v1 + "/endpoints/spare", "", owner},
	{"POST " + v1 + "/flow-triggers", "", `{"callback_url": "$receiver"}`, owner},
	{"DELETE " + v1 + "/flow-triggers/{name}", v1 + "/flow-triggers/flow-gone", "", owner},

	{"GET " + v1 + "/flow-options/queues", "", "", everyCaller},
	{"GET " + v1 + "/flow-options/types", "", "", everyCaller},
	{"POST " + v1 + "/flow-messages", "", `{"type": "$type", "content": 1}`, sends},

	{"GET " + v1 + "/scope", "", "", subscriberOnly},
	{"GET " + v1 + "/subscribers", "", "", admin},
	{"POST " + v1 + "/subscribers", "", `{"name": "new", "queues": ["Orders"]}`, admin},
	{"GET " + v1 + "/subscribers/{name}", v1 + "/subscribers/by-token", "", admin},
	{"PATCH " + v1 + "/subscribers/{name}", v1 + "/subscribers/by-token", `{"max_endpoints": 20}`, admin},
	{"POST " + v1 + "/subscribers/{name}/rotate-token", v1 + "/subscribers/new/rotate-token", "", admin},
	{"POST " + v1 + "/subscribers/{name}/portal-link", v1 + "/subscribers/by-token/portal-link", "", admin},
	{"DELETE " + v1 + "/subscribers/{name}", v1 + "/subscribers/new", "", admin},

	{"POST " + v1 + "/projections/{name}/rebuild", v1 + "/projections/charts/rebuild", "", admin},
	{"POST " + v1 + "/queues/{queue}/purge", v1 + "/queues/$queue/purge", "", operates},
	{"POST " + v1 + "/messages/{id}/purge", v1 + "/messages/$message/purge", `{"reason": "asked for"}`, operates},
	{"GET /erasure", "", "", admin},
	{"POST " + v1 + "/messages/find", "", `{"text": "nobody"}`, admin},
	{"POST " + v1 + "/messages/{id}/erase", v1 + "/messages/$message/erase", `{"reason": "asked for"}`, admin},
	{"POST /sign-out", "", "", everyCaller},
}

// signInRoutes ignore a caller's token or session, and reject a request that lacks what a sign-in needs.
var signInRoutes = []string{"POST /sign-in", "GET /sign-in/callback", "GET /sign-in/portal"}

// claimRoutes ignore a caller's token or session, and reject a request that lacks a claim of the store.
var claimRoutes = []string{
	"POST " + v1 + "/claims/{claim}/complete", "POST " + v1 + "/claims/{claim}/fail",
	"POST " + v1 + "/claims/{claim}/extend", "POST " + v1 + "/claims/{claim}/snooze",
}
