package loop

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"reins/internal/event"
	"reins/internal/safetext"
)

// Verdict is an evaluator's answer.
type Verdict struct {
	Pass       bool     `json:"pass"`
	Objections []string `json:"objections,omitempty"`
}

// readVerdict reads the evaluator's last reply, or a command's output. What a tool printed is neither.
func (d *Driver) readVerdict(ctx context.Context) (*Verdict, error) {
	const most = 64 << 10
	replies, err := d.logged(ctx, 1, event.KindReply)
	if err != nil {
		return nil, err
	}
	if len(replies) == 0 {
		output, err := excerpt(d.run.Output(), d.step().Offset, 0, most)
		return parseVerdict(output), err
	}
	body, err := d.store.Events.Body(ctx, replies[0])
	return parseVerdict(body.Text), err
}

// parseVerdict returns the last JSON object in text that gives a verdict, or nil.
func parseVerdict(text string) (verdict *Verdict) {
	for at := strings.IndexByte(text, '{'); at >= 0; at = strings.IndexByte(text, '{') {
		var object json.RawMessage
		if json.NewDecoder(strings.NewReader(text[at:])).Decode(&object) != nil {
			text = text[at+1:]
			continue
		}
		text = text[at+len(object):]
		word := strings.ToLower(gjson.GetBytes(object, "verdict").Str)
		if word != "pass" && word != "fail" {
			continue
		}
		verdict = &Verdict{Pass: word == "pass"}
		for _, objection := range gjson.GetBytes(object, "objections").Array() {
			verdict.Objections = append(verdict.Objections, safetext.Block(objection.String()))
		}
		if !verdict.Pass && len(verdict.Objections) == 0 {
			verdict.Objections = []string{"it gave no reason"}
		}
	}
	return verdict
}
