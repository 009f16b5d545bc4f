package main

import (
	"image/color"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/cellbuf"
)

// theme is a terminal's own colours.
type theme struct {
	name                   string
	foreground, background uint32
	basic                  [16]uint32
}

var themes = []theme{
	{"dark", 0xdce1e8, 0x14171c, [16]uint32{0x30363d, 0xff7b72, 0x56d364, 0xe3b341, 0x6cb6ff, 0xd2a8ff, 0x56d4dd, 0xb1bac4,
		0x7d8590, 0xffa198, 0x7ee787, 0xf2cc60, 0x96d0ff, 0xe2c5ff, 0x8ae8ef, 0xffffff}},
	{"light", 0x1f2328, 0xfdfdfc, [16]uint32{0x24292f, 0xcf222e, 0x116329, 0x8a5a00, 0x0969da, 0x8250df, 0x1b7c83, 0xd0d7de,
		0x6e7781, 0xa40e26, 0x1a7f37, 0x9a6700, 0x218bff, 0xa475f9, 0x3192aa, 0xffffff}},
}

func rgb(value uint32) color.RGBA {
	return color.RGBA{uint8(value >> 16), uint8(value >> 8), uint8(value), 0xff}
}

func (t theme) resolve(c ansi.Color, otherwise uint32) color.RGBA {
	switch c := c.(type) {
	case nil:
		return rgb(otherwise)
	case ansi.BasicColor:
		return rgb(t.basic[c])
	case ansi.IndexedColor:
		if int(c) < len(t.basic) {
			return rgb(t.basic[c])
		}
	}
	return color.RGBAModel.Convert(c).(color.RGBA)
}

func (t theme) colours(style cellbuf.Style) (ink, paper color.RGBA) {
	ink, paper = t.resolve(style.Fg, t.foreground), t.resolve(style.Bg, t.background)
	if style.Attrs&cellbuf.ReverseAttr != 0 {
		ink, paper = paper, ink
	}
	if style.Attrs&cellbuf.FaintAttr != 0 {
		mix := func(a, b uint8) uint8 { return uint8((3*int(a) + 2*int(b)) / 5) }
		ink = color.RGBA{mix(ink.R, paper.R), mix(ink.G, paper.G), mix(ink.B, paper.B), 0xff}
	}
	return ink, paper
}
