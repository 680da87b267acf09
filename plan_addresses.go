package waybill

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/waybill/waybill/domain"
	"github.com/waybill/waybill/handlers/connectors"
	"github.com/waybill/waybill/handlers/stages"
	"github.com/waybill/waybill/notify/transport"
)

func (p *plan) planAddresses(at place) {
	for _, name := range names(at, p.Addresses) {
		at, a := at.at(name), p.Addresses[name]
		def := &domain.Address{
			Name: name, Role: oneOf(at.at("role"), a.Role, domain.DestinationRole, domain.ResponseRole), Sender: "Waybill",
			ExpiresAfter: between(at.at("expires_after"), a.ExpiresAfter, 0, time.Millisecond, longestWait), Overrides: planOverrides(at, a.Retry, a.Timeout),
		}
		def.OutageLimit = between(at.at("outage_limit"), a.OutageLimit, 0, 0, longestWait)
		outlet := &stages.Outlet{
			Transform: p.planHandler(at.at("transform"), a.Transform).Handler,
			Envelope:  oneOf(at.at("envelope"), a.Envelope, stages.NoEnvelope, stages.CloudEvent, stages.SOAP11, stages.SOAP12),
		}
		var err error
		outlet.Encoding, err = stages.ParseEncoding(a.Encoding)
		at.at("encoding").check(err)
		p.planConnector(at, &a, def, outlet)
		def.Sender, def.Receiver = cmp.Or(a.Sender, def.Sender), cmp.Or(a.Receiver, def.Receiver)
		p.outlets[name], p.definitions.Addresses = outlet, append(p.definitions.Addresses, def)
	}
}

func (p *plan) planConnector(at place, a *Address, def *domain.Address, outlet *stages.Outlet) {
	var kinds []string
	if a.HTTP != nil {
		kinds, outlet.Connector = append(kinds, "http"), p.planHTTP(at.at("http"), a.HTTP)
		def.Receiver, p.secrets = (&transport.Target{URL: a.HTTP.URL}).Origin(), append(p.secrets, a.HTTP.URL)
	}
	if a.File != nil {
		kinds, outlet.Connector, def.Receiver = append(kinds, "file"), p.planFile(at.at("file"), a.File), a.File.Dir
	}
	if a.Mail != nil {
		mail := &connectors.Mail{
			Mailbox: p.planMailbox(at.at("mail"), &a.Mail.Mailbox), Subject: connectors.Template(cmp.Or(a.Mail.Subject, "{type} {key}")), Attach: a.Mail.Attach || a.Encoding != "",
		}
		at.at("mail").check(mail.Mailbox.Normalize())
		at.at("mail", "subject").check(mail.Subject.Check())
		kinds, outlet.Connector, def.Sender, def.Receiver = append(kinds, "mail"), mail, a.Mail.From, strings.Join(a.Mail.To, ", ")
	}
	if a.Queue != nil {
		def.Queue, outlet.ForwardAs = p.queueName(at.at("queue", "name"), a.Queue.Name), a.Queue.Type
		kinds, def.Receiver = append(kinds, "queue"), def.Queue
	}
	if def.Connector = strings.Join(kinds, ""); len(kinds) != 1 {
		at.fail("give it exactly one of http, file, mail and queue")
	}
}

func (p *plan) planFile(at place, given *FileAddress) *connectors.File {
	file := &connectors.File{Dir: p.path(given.Dir), Name: connectors.Template(cmp.Or(given.Name, "{id}.{ext}"))}
	if at.at("name").check(file.Name.Check()); given.Dir == "" {
		at.at("dir").fail("name the folder to write to")
	}
	if !filepath.IsLocal(string(file.Name)) {
		at.at("name").fail("it must stay below dir")
	} else if !strings.Contains(string(file.Name), "{id}") {
		p.warn("%s has no {id}, so one message's file may replace another's", strings.Join(at.at("name").path, "."))
	}
	return file
}

func (p *plan) planMailbox(at place, given *Mailbox) transport.Mailbox {
	mailbox := transport.Mailbox{Host: given.Host, Port: given.Port, TLS: given.TLS, Username: given.Username, Password: given.Password, From: given.From, To: given.To}
	var err error
	mailbox.CA, err = transport.ReadPEM(p.path(given.CAFile))
	at.at("ca_file").check(err)
	p.secrets = append(p.secrets, given.Password)
	return mailbox
}

// checkForwarding refuses a queue address whose messages could never be accepted, or would come round again at once.
func (p *plan) checkForwarding(top place) {
	for _, address := range p.definitions.Addresses {
		at, outlet := top.at("addresses", address.Name, "queue"), p.outlets[address.Name]
		if address.Queue == "" || p.definitions.Queue(address.Queue) == nil {
			continue
		}
		if outlet.ForwardAs == "" {
			at.fail("name the type of the message to send")
			continue
		}
		def, _, err := p.definitions.Route(outlet.ForwardAs, address.Queue, domain.AnyQueue)
		switch {
		case err != nil:
			at.at("type").check(err)
		case def.Nonrepudiation:
			at.at("type").fail("type %s takes only messages that a sender has signed", def.Name)
		case slices.Contains(def.Addresses, address.Name):
			at.at("type").fail("type %s has this address itself, so its messages would go round for ever", def.Name)
		default:
			outlet.ForwardAs = def.Name
		}
	}
}
