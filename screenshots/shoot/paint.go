package main

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"maps"
	"slices"

	"github.com/charmbracelet/x/cellbuf"
	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/font/opentype"
	"golang.org/x/image/draw"
	"golang.org/x/image/vector"
)

const margin = 16

// painter draws a screen cell by cell, as a terminal does, so that wide characters keep the grid.
type painter struct {
	fonts *fonts
	size  size
	theme theme
}

func (p painter) paint(screen string) (*image.RGBA, error) {
	cells := cellbuf.NewBuffer(p.size.columns, p.size.rows)
	cellbuf.SetContent(cells, screen)
	width, height := p.size.cellWidth, p.size.cellHeight
	picture := image.NewRGBA(image.Rect(0, 0, p.size.columns*width+2*margin, p.size.rows*height+2*margin))
	fill(picture, picture.Bounds(), rgb(p.theme.background))
	for y := range p.size.rows {
		for x := range p.size.columns {
			if cell := cells.Cell(x, y); cell != nil && cell.Width > 0 {
				box := image.Rect(x*width, y*height, (x+cell.Width)*width, (y+1)*height).Add(image.Pt(margin, margin))
				if err := p.paintCell(picture, box, cell); err != nil {
					return nil, err
				}
			}
		}
	}
	return picture, nil
}

func fill(picture *image.RGBA, box image.Rectangle, c color.Color) {
	draw.Draw(picture, box, image.NewUniform(c), image.Point{}, draw.Over)
}

func (p painter) paintCell(picture *image.RGBA, box image.Rectangle, cell *cellbuf.Cell) error {
	ink, paper := p.theme.colours(cell.Style)
	fill(picture, box, paper)
	line := func(y int) { fill(picture, image.Rect(box.Min.X, y, box.Max.X, y+1), ink) }
	if cell.Style.UlStyle != cellbuf.NoUnderline {
		line(box.Max.Y - 3)
	}
	if cell.Style.Attrs&cellbuf.StrikethroughAttr != 0 {
		line(box.Min.Y + box.Dy()*55/100)
	}
	if cell.Rune == ' ' || paintBlock(picture, box, cell.Rune, ink) {
		return nil
	}
	face, glyph, err := p.fonts.glyph(cell)
	if err != nil {
		return err
	}
	switch data := face.GlyphData(glyph).(type) {
	case font.GlyphOutline:
		p.paintOutline(picture, box, data, face.HorizontalAdvance(glyph), float32(face.Upem()), ink)
	case font.GlyphBitmap:
		emoji, err := png.Decode(bytes.NewReader(data.Data))
		if err != nil {
			return err
		}
		side := box.Dx() * 9 / 10
		corner := box.Min.Add(image.Pt(box.Dx()-side, box.Dy()-side).Div(2))
		draw.CatmullRom.Scale(picture, image.Rectangle{corner, corner.Add(image.Pt(side, side))}, emoji, emoji.Bounds(), draw.Over, nil)
	default:
		return fmt.Errorf("the font for %q has neither outlines nor bitmaps", cell.Rune)
	}
	return nil
}

// paintBlock fills the block elements itself, since a font's leave seams between cells.
func paintBlock(picture *image.RGBA, box image.Rectangle, r rune, ink color.RGBA) bool {
	alpha := uint8(0xff)
	switch {
	case r >= '▁' && r <= '█':
		box.Min.Y = box.Max.Y - box.Dy()*int(r-'▀')/8
	case r >= '▉' && r <= '▏':
		box.Max.X = box.Min.X + box.Dx()*int('▐'-r)/8
	case r >= '░' && r <= '▓':
		alpha = uint8(r-'▐') * 0x40
	default:
		return false
	}
	fill(picture, box, color.NRGBA{ink.R, ink.G, ink.B, alpha})
	return true
}

func (p painter) paintOutline(picture *image.RGBA, box image.Rectangle, outline font.GlyphOutline, advance, em float32, ink color.RGBA) {
	// A monospaced letter is 0.6 em wide, and its baseline is about three quarters down the line.
	width, baseline := float32(box.Dx()), float32(box.Dy()*78/100)
	scale := min(float32(p.size.cellWidth)/0.6/em, width/advance)
	left := (width - advance*scale) / 2
	shape := vector.NewRasterizer(box.Dx(), box.Dy())
	for _, segment := range outline.Segments {
		var x, y [3]float32
		for i, point := range segment.Args {
			x[i], y[i] = left+point.X*scale, baseline-point.Y*scale
		}
		switch segment.Op {
		case opentype.SegmentOpMoveTo:
			shape.ClosePath()
			shape.MoveTo(x[0], y[0])
		case opentype.SegmentOpLineTo:
			shape.LineTo(x[0], y[0])
		case opentype.SegmentOpQuadTo:
			shape.QuadTo(x[0], y[0], x[1], y[1])
		case opentype.SegmentOpCubeTo:
			shape.CubeTo(x[0], y[0], x[1], y[1], x[2], y[2])
		}
	}
	shape.ClosePath()
	mask := image.NewAlpha(shape.Bounds())
	shape.Draw(mask, mask.Bounds(), image.Opaque, image.Point{})
	// Eight levels of smoothing look the same as 256, and fit a palette.
	for i, coverage := range mask.Pix {
		mask.Pix[i] = uint8((int(coverage)*7 + 127) / 255 * 255 / 7)
	}
	draw.DrawMask(picture, box, image.NewUniform(ink), image.Point{}, mask, image.Point{}, draw.Over)
}

// indexed keeps the most used colours, which makes the file a third of the size.
func indexed(picture *image.RGBA, most int) *image.Paletted {
	uses := map[uint32]int{}
	for i := 0; i < len(picture.Pix); i += 4 {
		uses[uint32(picture.Pix[i])<<16|uint32(picture.Pix[i+1])<<8|uint32(picture.Pix[i+2])]++
	}
	colours := slices.SortedFunc(maps.Keys(uses), func(a, b uint32) int { return cmp.Or(uses[b]-uses[a], cmp.Compare(a, b)) })
	var palette color.Palette
	for _, value := range colours[:min(len(colours), most)] {
		palette = append(palette, rgb(value))
	}
	out := image.NewPaletted(picture.Bounds(), palette)
	nearest := map[color.RGBA]uint8{}
	for i := range out.Pix {
		c := picture.RGBAAt(i%out.Stride, i/out.Stride)
		if _, ok := nearest[c]; !ok {
			nearest[c] = uint8(palette.Index(c))
		}
		out.Pix[i] = nearest[c]
	}
	return out
}
