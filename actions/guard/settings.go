package guard

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"reins/actions"
	"reins/internal/human"
)

// Key names a setting, as its flag does. In the config, underscores stand for the dashes.
type Key string

// The settings.
const (
	KeyBudget      Key = "budget"
	KeyTokenBudget Key = "token-budget"
	KeyTimeBudget  Key = "time-budget"
	KeyDailyBudget Key = "daily-budget"
	KeyOnLimit     Key = "on-limit"
	KeyRotateAt    Key = "rotate-at"
	KeyRepeats     Key = "repeats"
	KeyOnRepeats   Key = "on-repeats"
	KeyCycles      Key = "cycles"
	KeyOnCycles    Key = "on-cycles"
	KeyCircles     Key = "circles"
	KeyOnCircles   Key = "on-circles"
	KeyErrors      Key = "errors"
	KeyOnErrors    Key = "on-errors"
	KeyStall       Key = "stall"
	KeyOnStall     Key = "on-stall"
	KeyCooldown    Key = "cooldown"
	KeyCap         Key = "cap"
	KeyResume      Key = "resume-on-crash"
	KeyContinue    Key = "continue-after-limit"
	KeyDropFlags   Key = "drop-hidden-flags"
	KeyCheckpoints Key = "checkpoints"
)

// The values that switch a rule.
const (
	On  = "on"
	Off = "off"
)

// Settings are values as the operator types them, such as "25" or "80%". In a change, an empty
// value takes the setting away, so that its default holds again.
type Settings map[Key]string

// Field describes a setting, for a flag or a form.
type Field struct {
	Key Key
	// Takes is a word for the kind of value, such as "USD".
	Takes string
	// Choices lists the values, if they are few.
	Choices []string
	Default string
	Help    string
	set     func(rules *Rules, value string) error
}

// Fields lists the settings in the order in which to show them.
func Fields() []Field {
	return []Field{
		limit(KeyBudget, "USD", Off, "the most dollars, with subagents and successors", parseDollars, func(r *Rules) *float64 { return &r.Dollars }),
		limit(KeyTokenBudget, "TOKENS", Off, "the most tokens, cached ones included, such as 50M", parseTokens, func(r *Rules) *int64 { return &r.Tokens }),
		limit(KeyTimeBudget, "TIME", Off, "the most wall time from the first session's start, such as 8h", parseDuration, func(r *Rules) *time.Duration { return &r.Time }),
		limit(KeyDailyBudget, "USD", Off, "the most dollars since midnight, over this machine's sessions", parseDollars, func(r *Rules) *float64 { return &r.DailyDollars }),
		response(KeyOnLimit, Interrupt, "what to do at a budget's limit", func(r *Rules) *Response { return &r.OnLimit }),
		limit(KeyRotateAt, "PERCENT", Off, "reset through a handoff at this share of the context window", parseShare, func(r *Rules) *float64 { return &r.RotateAt }),
		limit(KeyRepeats, "N", "3", "trip when the same call has failed this often", parseThreshold, func(r *Rules) *int { return &r.Repeats }),
		response(KeyOnRepeats, Notify, "what to do about it", func(r *Rules) *Response { return &r.OnRepeats }),
		limit(KeyCycles, "N", "3", "trip when a cycle of calls has gone round this often and changed nothing", parseThreshold, func(r *Rules) *int { return &r.Cycles }),
		response(KeyOnCycles, Notify, "what to do about it", func(r *Rules) *Response { return &r.OnCycles }),
		limit(KeyCircles, "N", "4", "trip when the same failure has come back this often, with edits between", parseThreshold, func(r *Rules) *int { return &r.Circles }),
		response(KeyOnCircles, Notify, "what to do about it", func(r *Rules) *Response { return &r.OnCircles }),
		limit(KeyErrors, "N", "5", "trip when this many calls in a row have failed", parseThreshold, func(r *Rules) *int { return &r.Errors }),
		response(KeyOnErrors, Notify, "what to do about it", func(r *Rules) *Response { return &r.OnErrors }),
		limit(KeyStall, "TIME", "10m", "trip when a working agent with no tool running logs nothing for this long", parseDuration, func(r *Rules) *time.Duration { return &r.Stall }),
		response(KeyOnStall, Notify, "what to do about it", func(r *Rules) *Response { return &r.OnStall }),
		limit(KeyCooldown, "TIME", "5m", "the least time between two responses of one rule", parseDuration, func(r *Rules) *time.Duration { return &r.Cooldown }),
		limit(KeyCap, "N", "3", "the most responses of one rule in 24 hours", parseCap, func(r *Rules) *int { return &r.Cap }),
		toggle(KeyResume, "resume the agent if it crashes", func(r *Rules) *bool { return &r.Resume }),
		toggle(KeyContinue, "tell the agent to carry on when a usage limit lifts", func(r *Rules) *bool { return &r.Continue }),
		toggle(KeyDropFlags, "reset or resume an agent even if reins cannot know its flags", func(r *Rules) *bool { return &r.DropFlags }),
		toggle(KeyCheckpoints, "keep the files as a git ref around each turn, for diff and undo", func(r *Rules) *bool { return &r.Checkpoints }),
	}
}

// limit is a setting that is zero when it is off.
func limit[T any](key Key, takes, initial, help string, parse func(string) (T, error), of func(*Rules) *T) Field {
	return Field{Key: key, Takes: takes, Default: initial, Help: help, set: func(r *Rules, value string) (err error) {
		if value != Off {
			*of(r), err = parse(value)
		}
		return err
	}}
}

func response(key Key, initial Response, help string, of func(*Rules) *Response) Field {
	choices := []string{string(Notify)}
	for _, verb := range actions.Verbs() {
		if verb.RespondsTo == actions.AllRules || verb.RespondsTo == actions.Budgets && key == KeyOnLimit {
			choices = append(choices, string(verb.Name))
		}
	}
	return Field{Key: key, Takes: "RESPONSE", Choices: choices, Default: string(initial), Help: help, set: func(r *Rules, value string) error {
		*of(r) = Response(value)
		if !slices.Contains(choices, value) {
			return fmt.Errorf("one of %s", strings.Join(choices, ", "))
		}
		return nil
	}}
}

func toggle(key Key, help string, of func(*Rules) *bool) Field {
	return Field{Key: key, Choices: []string{Off, On}, Default: Off, Help: help, set: func(r *Rules, value string) error {
		*of(r) = value == On
		if value != On && value != Off {
			return errors.New("on or off")
		}
		return nil
	}}
}

// invalid is actions.ErrInvalid in words that can stand beside a flag or a form's field.
type invalid string

func (e invalid) Error() string { return string(e) }
func (invalid) Unwrap() error   { return actions.ErrInvalid }

// Validate says what is wrong with a value, if anything. The error wraps actions.ErrInvalid.
func (f Field) Validate(value string) error {
	if value == "" {
		return nil
	}
	if wanted := f.set(&Rules{}, value); wanted != nil {
		return invalid(fmt.Sprintf("%s takes %s%s", f.Key, wanted, human.DidYouMean(value, f.Choices)))
	}
	return nil
}

// Validate says what is wrong with the settings, if anything. The error wraps actions.ErrInvalid.
func (s Settings) Validate() error {
	fields := Fields()
	for _, key := range slices.Sorted(maps.Keys(s)) {
		at := slices.IndexFunc(fields, func(f Field) bool { return f.Key == key })
		if at < 0 {
			return invalid(fmt.Sprintf("there is no setting %q", key))
		}
		if err := fields[at].Validate(s[key]); err != nil {
			return err
		}
	}
	return nil
}

// with returns s after the changes.
func (s Settings) with(changes Settings) Settings {
	next := Settings{}
	maps.Copy(next, s)
	maps.Copy(next, changes)
	maps.DeleteFunc(next, func(_ Key, value string) bool { return value == "" })
	return next
}

// Defaults returns the value that each setting has when nothing is configured.
func Defaults() Settings {
	settings := Settings{}
	for _, field := range Fields() {
		settings[field.Key] = field.Default
	}
	return settings
}

// Rules parses the settings, over the defaults. It skips a key that only a newer reins knows.
func (s Settings) Rules() (Rules, error) {
	var rules Rules
	for _, field := range Fields() {
		value := cmp.Or(s[field.Key], field.Default)
		if field.set(&rules, value) != nil {
			return rules, field.Validate(value)
		}
	}
	return rules, nil
}

// positive parses a plain number above zero, such as 12 or 0.5.
func positive(text string) (float64, bool) {
	const most = 1e15
	value, err := strconv.ParseFloat(text, 64)
	return value, err == nil && value > 0 && value < most
}

func parseDollars(text string) (float64, error) {
	if value, ok := positive(strings.TrimPrefix(text, "$")); ok {
		return value, nil
	}
	return 0, errors.New("dollars above zero, such as 25, or off")
}

func parseTokens(text string) (int64, error) {
	text = strings.ToLower(text)
	for suffix, exponent := range map[string]string{"k": "e3", "m": "e6", "b": "e9"} {
		if number, found := strings.CutSuffix(text, suffix); found {
			text = number + exponent
		}
	}
	if value, ok := positive(text); ok && value >= 1 {
		return int64(math.Round(value)), nil
	}
	return 0, errors.New("a number of tokens, such as 500k or 50M, or off")
}

func parseDuration(text string) (time.Duration, error) {
	var days time.Duration
	if number, rest, found := strings.Cut(text, "d"); found {
		if value, ok := positive(number); ok && value < 10_000 {
			days, text = time.Duration(value*float64(day)), "0"+rest
		}
	}
	if value, err := time.ParseDuration(text); err == nil && days+value > 0 {
		return days + value, nil
	}
	return 0, errors.New("a time with its unit, such as 90s, 15m, 8h or 2d, or off")
}

func parseShare(text string) (float64, error) {
	number, percent := strings.CutSuffix(text, "%")
	value, ok := positive(number)
	if percent || value > 1 {
		value /= 100
	}
	if ok && value < 1 {
		return value, nil
	}
	return 0, errors.New("a share between 0% and 100%, such as 80%, or off")
}

func parseThreshold(text string) (int, error) {
	if value, err := strconv.Atoi(text); err == nil && value >= 2 && value <= mostThreshold {
		return value, nil
	}
	return 0, fmt.Errorf("a number from 2 to %d, or off", mostThreshold)
}

func parseCap(text string) (int, error) {
	if value, err := strconv.Atoi(text); err == nil && value >= 1 {
		return value, nil
	}
	return 0, errors.New("a number from 1 up, or off")
}

// Value is a setting in the config, where it may be written as a number, a text or a truth value.
type Value struct{ text string }

// UnmarshalText keeps the value as it was written.
func (v *Value) UnmarshalText(text []byte) error {
	v.text = string(text)
	return nil
}

// Config is the [guard] table of the config.
type Config map[string]Value

// Settings returns the table under the settings' own keys.
func (c Config) Settings() Settings {
	settings := Settings{}
	for key, value := range c {
		text := cmp.Or(map[string]string{"true": On, "false": Off}[value.text], value.text)
		// TOML lets underscores group a number's digits.
		settings[Key(strings.ReplaceAll(key, "_", "-"))] = strings.ReplaceAll(text, "_", "")
	}
	return settings
}
