package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/app/queries"
	"github.com/waybill/waybill/notify"
)

func (x *request) listEndpoints() error {
	endpoints, err := x.server.Queries.Endpoints(x.ctx, x.caller)
	if err != nil {
		return err
	}
	return respondWithPage(x, endpoints)
}

func (x *request) showEndpoint() error {
	return x.respond(x.server.Queries.Endpoint(x.ctx, x.caller, x.pathParam("name")))
}

func (x *request) createEndpoint() error {
	var input createEndpointRequest
	if err := x.decode(&input); err != nil {
		return err
	}
	if input.Name == "" {
		return domain.MissingField("name")
	}
	if input.Activations == nil {
		input.Activations = []activationInput{{}}
	}
	return x.createEndpointAt(&input, v1+"/endpoints/"+url.PathEscape(input.Name))
}

// checkNamesNoFile keeps a subscriber from having the server read a file.
func (x *request) checkNamesNoFile(change *endpointChange) error {
	if x.caller.Subscriber != nil && change.CAFile.given {
		return domain.FieldError("ca_file", errors.New("a subscriber cannot name a file on the server; give the certificates themselves as ca"))
	}
	return nil
}

// createEndpointAt creates an endpoint, and responds with a path as its location.
func (x *request) createEndpointAt(input *createEndpointRequest, location string) error {
	if err := x.checkNamesNoFile(&input.endpointChange); err != nil {
		return err
	}
	spec := notify.Spec{Settings: domain.EndpointSettings{Ordered: true}}
	if err := input.applyTo(&spec); err != nil {
		return err
	}
	secret, err := x.server.Hub.CreateEndpoint(x.ctx, x.caller.Actor, x.caller.StoredEndpoint(input.Name), spec, activationsOf(input.Activations))
	if err != nil {
		return input.fieldError(err)
	}
	endpoint, err := x.server.Queries.Endpoint(x.ctx, x.caller, input.Name)
	if err != nil {
		return err
	}
	endpoint.Secret = secret
	x.w.Header().Set("Location", x.server.link(location))
	return x.writeJSON(http.StatusCreated, endpoint)
}

func (x *request) changeEndpoint() error {
	var change endpointChange
	if err := x.decode(&change); err != nil {
		return change.fieldError(err)
	}
	if err := x.checkNamesNoFile(&change); err != nil {
		return err
	}
	if err := x.server.Hub.ChangeEndpoint(x.ctx, x.caller.Actor, x.endpointName(), change.applyTo); err != nil {
		return change.fieldError(err)
	}
	return x.showEndpoint()
}

func (x *request) deleteEndpoint() error {
	return x.respondNoContent(x.server.Hub.DeleteEndpoint(x.ctx, x.caller.Actor, x.endpointName()))
}

// onEndpoint makes a handler that runs a command on the path's endpoint, and then shows the endpoint.
func onEndpoint(command func(hub *notify.Hub, ctx context.Context, actor domain.Actor, name, reason string) error) func(*request) error {
	return func(x *request) error {
		audit, err := x.decodeAudited(&reasonRequest{})
		if err != nil {
			return err
		}
		if err := command(x.server.Hub, x.ctx, x.caller.Actor, x.endpointName(), audit.Reason); err != nil {
			return err
		}
		return x.showEndpoint()
	}
}

// Secret is an endpoint's signing secret.
type Secret struct {
	Secret string `json:"secret"`
	// OverlapUntil is how long deliveries also carry the signature of the secret before.
	OverlapUntil domain.Time `json:"overlap_until,omitempty"`
}

func (x *request) showSecret() error {
	secret, err := x.server.Hub.MadeSecret(x.ctx, x.endpointName())
	if err != nil {
		return err
	}
	return x.writeJSON(http.StatusOK, Secret{Secret: secret})
}

type rotateSecretRequest struct {
	Overlap domain.Duration `json:"overlap"`
}

func (x *request) rotateSecret() error {
	input := rotateSecretRequest{Overlap: domain.Duration(domain.Day)}
	if err := x.decode(&input); err != nil {
		return err
	}
	secret, until, err := x.server.Hub.RotateSecret(x.ctx, x.caller.Actor, x.endpointName(), input.Overlap.Std())
	if err != nil {
		return err
	}
	return x.writeJSON(http.StatusOK, Secret{secret, until})
}

func (x *request) listActivations() error {
	if name := x.params.Text("endpoint"); name != "" {
		endpoint, err := x.server.Queries.Endpoint(x.ctx, x.caller, name)
		if err != nil {
			return err
		}
		return respondWithPage(x, endpoint.Activations)
	}

	endpoints, err := x.server.Queries.Endpoints(x.ctx, x.caller)
	if err != nil {
		return err
	}
	var activations []queries.Activation
	for _, endpoint := range endpoints {
		activations = append(activations, endpoint.Activations...)
	}
	return respondWithPage(x, activations)
}

type createActivationRequest struct {
	Endpoint string `json:"endpoint"`
	activationInput
}

func (x *request) createActivation() error {
	var input createActivationRequest
	if err := x.decode(&input); err != nil {
		return err
	}
	if input.Endpoint == "" {
		return domain.MissingField("endpoint")
	}
	endpoint, created, err := x.server.Hub.Activate(x.ctx, x.caller.Actor, x.caller.StoredEndpoint(input.Endpoint), input.activation())
	if domain.IsKind(err, domain.NotFound) {
		return domain.FieldError("endpoint", err)
	}
	if err != nil {
		return err
	}
	x.w.Header().Set("Location", x.server.link(v1+"/activations/"+created.ID))
	return x.writeJSON(http.StatusCreated, queries.Activation{Activation: created, Endpoint: x.caller.ShownEndpoint(endpoint)})
}

// maxAddedActivations bounds the comparisons that one request has the writer make.
const maxAddedActivations = 200

type addActivationsRequest struct {
	Activations []activationInput `json:"activations"`
}

// Activated counts the activations that an endpoint did not have before.
type Activated struct {
	Added int `json:"added"`
}

func (x *request) addActivations() error {
	var input addActivationsRequest
	if err := x.decode(&input); err != nil {
		return err
	}
	if len(input.Activations) == 0 {
		return domain.MissingField("activations")
	}
	if len(input.Activations) > maxAddedActivations {
		return domain.FieldError("activations", fmt.Errorf("it has %d entries, and the limit is %d", len(input.Activations), maxAddedActivations))
	}
	added, err := x.server.Hub.ActivateMissing(x.ctx, x.caller.Actor, x.endpointName(), activationsOf(input.Activations))
	return x.respond(Activated{added}, err)
}

func (x *request) deleteActivation() error {
	return x.respondNoContent(x.server.Hub.Deactivate(x.ctx, x.caller, x.pathParam("id")))
}
