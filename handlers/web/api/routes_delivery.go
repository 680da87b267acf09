package api

import "github.com/waybill/waybill/handlers/app/queries"

var deliveryRoutes = []Route{
	{
		Method: "GET", Path: v1 + "/deliveries", Access: Reader, Subscribers: true, handle: (*request).listDeliveries,
		ID: "listDeliveries", Summary: "Lists deliveries, newest first",
		Params: "endpoint message state queue since order " + pageParams, Responses: ok(queries.List[queries.Delivery]{}),
	},
	{
		Method: "GET", Path: v1 + "/deliveries/{id}", Access: Reader, Subscribers: true, handle: (*request).showDelivery,
		ID: "getDelivery", Summary: "A delivery and its attempts",
		Responses: ok(queries.Delivery{}),
	},
	{
		Method: "GET", Path: v1 + "/deliveries/{id}/payload", Access: Reader, Subscribers: true, handle: (*request).showPayload,
		ID: "getPayload", Summary: "The body that a delivery sends",
		Responses: ok(anyBody),
	},
	{
		Method: "POST", Path: v1 + "/deliveries/{id}/resend", Access: Reader, Subscribers: true, handle: (*request).resend,
		ID: "resendDelivery", Conditional: true, Summary: "Sends a delivery again",
		Request: reasonRequest{}, Responses: ok(queries.Delivery{}),
	},
}
