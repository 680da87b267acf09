package api

import (
	"github.com/waybill/waybill/handlers/app/queries"
	"github.com/waybill/waybill/notify"
)

var endpointRoutes = []Route{
	{
		Method: "GET", Path: v1 + "/endpoints", Access: Admin, Subscribers: true, handle: (*request).listEndpoints,
		ID: "listEndpoints", Summary: "Lists the endpoints",
		Params: pageParams, Responses: ok(queries.List[queries.Endpoint]{}),
	},
	{
		Method: "POST", Path: v1 + "/endpoints", Access: Admin, Subscribers: true, handle: (*request).createEndpoint,
		ID: "createEndpoint", Summary: "Makes an endpoint, and shows its secret once",
		Request: createEndpointRequest{}, Responses: Responses{201: queries.Endpoint{}},
	},
	{
		Method: "GET", Path: v1 + "/endpoints/{name}", Access: Admin, Subscribers: true, handle: (*request).showEndpoint,
		ID: "getEndpoint", Summary: "An endpoint, without its secrets",
		Responses: ok(queries.Endpoint{}),
	},
	{
		Method: "PATCH", Path: v1 + "/endpoints/{name}", Access: Admin, Subscribers: true, handle: (*request).changeEndpoint,
		ID: "changeEndpoint", Conditional: true, Summary: "Changes an endpoint; null resets a field",
		Request: endpointChange{}, Responses: ok(queries.Endpoint{}),
	},
	{
		Method: "DELETE", Path: v1 + "/endpoints/{name}", Access: Admin, Subscribers: true, handle: (*request).deleteEndpoint,
		ID: "deleteEndpoint", Conditional: true, Summary: "Deletes an endpoint",
		Responses: Responses{204: nil},
	},
	{
		Method: "GET", Path: v1 + "/endpoints/{name}/secret", Access: Admin, handle: (*request).showSecret,
		ID: "getSecret", Summary: "The secret that was made for an endpoint of the config",
		Responses: ok(Secret{}),
	},
	{
		Method: "POST", Path: v1 + "/endpoints/{name}/test", Access: Admin, Subscribers: true, handle: (*request).testEndpoint,
		ID: "testEndpoint", Conditional: true, Summary: "Sends a sample event now",
		Request: testEndpointRequest{}, Responses: ok(queries.Delivery{}),
	},
	{
		Method: "POST", Path: v1 + "/endpoints/{name}/pause", Access: Admin, Subscribers: true, handle: onEndpoint((*notify.Hub).PauseEndpoint),
		ID: "pauseEndpoint", Conditional: true, Summary: "Holds an endpoint's deliveries back",
		Request: reasonRequest{}, Responses: ok(queries.Endpoint{}),
	},
	{
		Method: "POST", Path: v1 + "/endpoints/{name}/resume", Access: Admin, Subscribers: true, handle: onEndpoint((*notify.Hub).ResumeEndpoint),
		ID: "resumeEndpoint", Conditional: true, Summary: "Ends a pause, or enables a disabled endpoint",
		Request: reasonRequest{}, Responses: ok(queries.Endpoint{}),
	},
	{
		Method: "POST", Path: v1 + "/endpoints/{name}/rotate-secret", Access: Admin, Subscribers: true, handle: (*request).rotateSecret,
		ID: "rotateSecret", Conditional: true, Summary: "Gives an endpoint a new secret",
		Request: rotateSecretRequest{}, Responses: ok(Secret{}),
	},
	{
		Method: "POST", Path: v1 + "/endpoints/{name}/replay", Access: Admin, Subscribers: true, handle: (*request).replayEndpoint,
		ID: "replayEndpoint", Conditional: true, Summary: "Sends past events again, or with dry_run counts them",
		Request: replayEndpointRequest{}, Responses: ok(notify.Replayed{}),
	},
	{
		Method: "POST", Path: v1 + "/endpoints/{name}/resend-failed", Access: Admin, Subscribers: true, handle: (*request).resendFailed,
		ID: "resendFailed", Conditional: true, Summary: "Sends all Failed deliveries again",
		Request: resendFailedRequest{}, Responses: ok(Resent{}),
	},
	{
		Method: "POST", Path: v1 + "/endpoints/{name}/fail-pending", Access: Admin, Subscribers: true, handle: (*request).failPending,
		ID: "failPending", Conditional: true, Summary: "Makes all Pending deliveries Failed, also of an endpoint that has left the config",
		Request: deliveriesRequest{}, Responses: ok(Ended{}),
	},
	{
		Method: "GET", Path: v1 + "/activations", Access: Admin, Subscribers: true, handle: (*request).listActivations,
		ID: "listActivations", Summary: "Lists the activations",
		Params: "endpoint " + pageParams, Responses: ok(queries.List[queries.Activation]{}),
	},
	{
		Method: "POST", Path: v1 + "/activations", Access: Admin, Subscribers: true, handle: (*request).createActivation,
		ID: "createActivation", Conditional: true, Summary: "Has an endpoint told of a business event",
		Request: createActivationRequest{}, Responses: Responses{201: queries.Activation{}},
	},
	{
		Method: "POST", Path: v1 + "/endpoints/{name}/activations", Access: Admin, Subscribers: true, handle: (*request).addActivations,
		ID: "addActivations", Conditional: true, Summary: "Adds those of several activations that an endpoint lacks, all or none",
		Request: addActivationsRequest{}, Responses: ok(Activated{}),
	},
	{
		Method: "DELETE", Path: v1 + "/activations/{id}", Access: Admin, Subscribers: true, handle: (*request).deleteActivation,
		ID: "deleteActivation", Summary: "Deletes an activation",
		Responses: Responses{204: nil},
	},
}
