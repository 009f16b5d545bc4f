package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/outside"
)

// Inbox is the socket on which a session takes messages. It cannot touch a dialog or a draft, and
// the model is told that the text comes from another session.
const Inbox event.Channel = "inbox"

// inboxLimit leaves a margin. Claude Code 2.1.358 takes 30 messages from a sender at once and then one
// every two seconds, keeps 50 unread from all senders, and drops the rest, mostly without a word.
var inboxLimit = agent.RateLimit{Burst: 27, Every: 2 * time.Second, Unread: 45}

type inbox struct{ dir string }

func (b inbox) Routes(_ context.Context, target agent.Target) []agent.Route {
	i := target.Instance
	switch {
	case i.Process.IsZero() || i.Doubt != "":
		return nil
	case i.Address == "":
		return []agent.Route{{Channel: Inbox, Closed: "it has no inbox socket, which needs Claude Code 2.1.224 or later without --bare"}}
	}
	steer := func(ctx context.Context, text, _ string) error {
		return outside.Call{Peer: i.Address, Name: "post", Limit: 10 * time.Second}.Do(ctx, func(ctx context.Context) error {
			return post(ctx, i.Address, i.Session, text)
		})
	}
	return []agent.Route{{Channel: Inbox, Closed: b.refusal(i), Steer: steer, Limit: inboxLimit, LogsAtOnce: true}}
}

// refusal says why a message would be dropped, or held behind a dialog.
func (b inbox) refusal(i agent.Instance) string {
	const remedy = ` (set "crossSessionInbound": "accept" in its settings)`
	inbound, mode := setting(b.dir, i.Cwd, "crossSessionInbound").Str, setting(b.dir, i.Cwd, "permissions.defaultMode").Str
	origin, _ := i.Origin()
	args := origin.Args
	bypasses := mode == "bypassPermissions" || slices.ContainsFunc(args, func(arg string) bool {
		return arg == "--dangerously-skip-permissions" || arg == "bypassPermissions" || arg == "--permission-mode=bypassPermissions"
	})
	switch {
	case inbound == "accept" || slices.ContainsFunc(args, func(arg string) bool { return gjson.Get(arg, "crossSessionInbound").Str == "accept" }):
		return ""
	case inbound != "":
		return fmt.Sprintf("its inbox is set to %s messages", inbound) + remedy
	case bypasses:
		return "its inbox holds messages back while it bypasses permissions" + remedy
	}
	return ""
}

func post(ctx context.Context, socket, session, text string) error {
	type message struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return fmt.Errorf("its inbox: %w", err)
	}
	deadline, _ := ctx.Deadline()
	// With the session named, a message that crosses a /clear is dropped and not misdelivered.
	return errors.Join(conn.SetDeadline(deadline), json.NewEncoder(conn).Encode(struct {
		Type    string  `json:"type"`
		Message message `json:"message"`
		Session string  `json:"session_id"`
		From    string  `json:"from"`
	}{"user", message{"user", text}, session, "reins"}), conn.Close())
}

func (inbox) Capabilities() []agent.Capability {
	return []agent.Capability{{Channel: Inbox, Actions: []event.Verb{event.VerbSteer}}}
}
