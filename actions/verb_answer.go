package actions

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"reins/actions/observe"
	"reins/internal/agent"
	"reins/internal/event"
	"reins/internal/human"
	"reins/internal/tmux"
)

func answerVerb() Verb {
	verb := answeringVerb(event.VerbAnswer, "Answer the questions that an agent asks",
		Flag{Name: "text", Help: "answer in your own words", Set: func(r *Request) { r.OwnWords = true }})
	verb.Help += "\nGive one ANSWER for each question: an option's number or label, or several with commas between them."
	verb.Example = "  reins answer . Postgres\n  reins answer 3f2a 1,3 SQLite\n  reins answer . --text 'Neither: keep it in a file'"
	verb.TakesAnswers = true
	verb.Fits = func(_ event.Session, status observe.Status) bool { return status.Ask.QuestionsJSON != "" }
	verb.byKeys = func(profile *tmux.Profile) bool { return profile.Dialogs.Questions }
	return verb
}

// choicesFor returns one choice for each question, from what the operator typed unless the request has them.
func choicesFor(questions []agent.Question, request Request) ([]agent.Choice, error) {
	choices, typed := request.Choices, request.Answers
	if len(questions) == 1 && len(typed) > 0 {
		if request.OwnWords {
			choices, typed = []agent.Choice{{Text: strings.TrimSpace(strings.Join(typed, " "))}}, nil
		} else if questions[0].Multiple {
			typed = []string{strings.Join(typed, ",")}
		}
	}
	if given := len(choices) + len(typed); given != len(questions) {
		return nil, fmt.Errorf("%w: the agent asks %s, and you gave %s; %s", ErrInvalid, human.Plural(len(questions), "question"),
			human.Plural(given, "answer"), offers(questions...))
	}
	for i, words := range typed {
		labels, known := LabelsNamed(questions[i], words)
		switch {
		case known:
			choices = append(choices, agent.Choice{Labels: labels})
		case request.OwnWords:
			choices = append(choices, agent.Choice{Text: words})
		default:
			return nil, fmt.Errorf("%w: there is no option %q; %s; --text sends words of your own", ErrInvalid, words, offers(questions[i]))
		}
	}
	for i, choice := range choices {
		if strings.TrimSpace(choice.String()) == "" {
			return nil, fmt.Errorf("%w: the answer to %q is empty", ErrInvalid, questions[i].Text)
		} else if len(choice.Labels) > 1 && !questions[i].Multiple {
			return nil, fmt.Errorf("%w: only one option can be chosen; %s", ErrInvalid, offers(questions[i]))
		}
	}
	return choices, nil
}

// LabelsNamed returns the options that are named, in the question's order. A label may itself hold a comma.
func LabelsNamed(question agent.Question, words string) (_ []string, known bool) {
	if label, found := labelNamed(question, words); found {
		return []string{label}, true
	}
	var named []string
	for word := range strings.SplitSeq(words, ",") {
		label, found := labelNamed(question, word)
		if !found {
			return nil, false
		}
		named = append(named, label)
	}
	return slices.DeleteFunc(question.Labels(), func(label string) bool { return !slices.Contains(named, label) }), true
}

// labelNamed takes a word for a label before it takes it for a number, since labels may be numbers.
func labelNamed(question agent.Question, word string) (string, bool) {
	labels, word := question.Labels(), strings.TrimSpace(word)
	at := slices.Index(labels, word)
	if at < 0 {
		at = slices.IndexFunc(labels, func(label string) bool { return strings.EqualFold(label, word) })
	}
	if number, err := strconv.Atoi(word); at < 0 && err == nil {
		at = number - 1
	}
	if at < 0 || at >= len(labels) {
		return "", false
	}
	return labels[at], true
}

func offers(questions ...agent.Question) string {
	var sentences []string
	for _, question := range questions {
		options := question.Labels()
		for i := range options {
			options[i] = fmt.Sprintf("%d %s", i+1, options[i])
		}
		sentences = append(sentences, fmt.Sprintf("%q has the options %s", question.Text, strings.Join(options, ", ")))
	}
	return strings.Join(sentences, "; ")
}
