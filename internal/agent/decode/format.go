package decode

import "reins/internal/event"

// Format puts an agent's format together from its decoder and from the function that parses a record.
func Format[R interface{ Bodies() []event.Body }](version int, newDecoder func(event.Stream) event.Decoder, parse func(string) R) event.Format {
	return format{version, newDecoder, func(record string) []event.Body { return parse(record).Bodies() }}
}

// Zero makes a decoder that needs to know nothing of its stream.
func Zero[D any, P interface {
	*D
	event.Decoder
}](event.Stream) event.Decoder {
	return P(new(D))
}

type format struct {
	version    int
	newDecoder func(event.Stream) event.Decoder
	bodies     func(string) []event.Body
}

func (f format) Version() int                                      { return f.version }
func (f format) NewDecoder(stream event.Stream) event.Decoder      { return f.newDecoder(stream) }
func (f format) Bodies(_ event.Layout, record string) []event.Body { return f.bodies(record) }
