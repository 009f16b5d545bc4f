package main

import (
	"image"
	"image/color"
	"image/gif"
	"os"
	"time"
)

// saveFilm writes a GIF that loops. Each frame holds only the pixels that differ from the one before.
func saveFilm(path string, p painter, frames []frame) error {
	var film gif.GIF
	var before *image.RGBA
	for _, frame := range frames {
		picture, err := p.paint(frame.screen)
		if err != nil {
			return err
		}
		film.Image, before = append(film.Image, changes(before, picture)), picture
		film.Delay = append(film.Delay, int(frame.hold/(10*time.Millisecond)))
		film.Disposal = append(film.Disposal, gif.DisposalNone)
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	if err := gif.EncodeAll(file, &film); err != nil {
		_ = file.Close()
		return err
	}
	return file.Close()
}

// changes returns the rows of a picture that differ from those before it, and leaves the others clear.
// Single clear pixels between letters would compress worse than the row itself.
func changes(before, after *image.RGBA) *image.Paletted {
	out := indexed(after, 255)
	if before == nil {
		return out
	}
	clearIndex := uint8(len(out.Palette))
	out.Palette = append(out.Palette, color.Transparent)
	for y := range after.Rect.Dy() {
		from, to := y*after.Stride, (y+1)*after.Stride
		if string(before.Pix[from:to]) == string(after.Pix[from:to]) {
			for x := range after.Rect.Dx() {
				out.SetColorIndex(x, y, clearIndex)
			}
		}
	}
	return out
}
