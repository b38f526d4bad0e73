package status

import (
	"fmt"
	"slices"

	"github.com/stillframe-dev/stillframe/cacheengine"
)

// maxBoxes bounds a drawing. A box whose inputs were left out links to its own lineage.
const maxBoxes = 60

// Sizes in pixels. page.html places the text inside a box.
const (
	boxWidth, boxHeight = 224, 64
	laneWidth           = 4
	gapX, gapY          = 20, 34
	margin              = 4
)

// graph is a lineage laid out in layers, with the frame at the top and its sources below.
type graph struct {
	Width, Height int
	Boxes         []box
	Edges         []edge
	// Cut is set if ancestors were left out.
	Cut bool
}

type box struct {
	cacheengine.FrameInfo
	X, Y int
}

// edge is a part of the way from an input up to the frame that is built on it.
type edge struct {
	Path  string
	Arrow bool // it ends at a box
}

// slot is a place in a layer: a frame's box, or a lane in which the edges from a
// lower frame pass between the boxes.
type slot struct {
	frame int
	lane  bool
	below []int // positions in the next layer
	x     int   // of the middle
}

func (s slot) width() int {
	if s.lane {
		return laneWidth
	}
	return boxWidth
}

// layOut places frames[0] and its ancestors.
func layOut(frames []cacheengine.FrameInfo) *graph {
	layers, g := layersOf(frames), &graph{}
	widths := make([]int, len(layers))
	for i, layer := range layers {
		for j := range layer {
			layer[j].x = widths[i] + layer[j].width()/2
			widths[i] += layer[j].width() + gapX
		}
	}
	widest := slices.Max(widths)
	g.Width, g.Height = widest-gapX+2*margin, len(layers)*(boxHeight+gapY)-gapY+2*margin
	// Each layer moves as near as there is room for to the slots that it leads up to.
	shifts := []int{(widest - widths[0]) / 2}
	for i, layer := range layers[:len(layers)-1] {
		var pull, edges int
		for _, s := range layer {
			for _, lower := range s.below {
				pull, edges = pull+shifts[i]+s.x-layers[i+1][lower].x, edges+1
			}
		}
		shifts = append(shifts, min(max(pull/edges, 0), widest-widths[i+1]))
	}
	middle := func(i, j int) int { return margin + shifts[i] + layers[i][j].x }

	for i, layer := range layers {
		top := margin + i*(boxHeight+gapY)
		bottom := top + boxHeight
		for j, s := range layer {
			x := middle(i, j)
			if s.lane {
				g.Edges = append(g.Edges, edge{Path: fmt.Sprintf("M%d %dV%d", x, bottom, top)})
			} else {
				g.Boxes = append(g.Boxes, box{frames[s.frame], x - boxWidth/2, top})
				g.Cut = g.Cut || frames[s.frame].More
			}
			for k, lower := range s.below {
				from, to := middle(i+1, lower), x+s.width()*(k+1)/(len(s.below)+1)-s.width()/2
				path := fmt.Sprintf("M%[1]d %[3]dC%[1]d %[4]d %[2]d %[5]d %[2]d %[6]dV%[7]d", from, to, bottom+gapY, bottom+gapY/2, bottom+gapY*2/3, bottom+8, bottom)
				g.Edges = append(g.Edges, edge{path, !s.lane})
			}
		}
	}
	return g
}

// layersOf puts each frame one layer under the lowest that is built on it. A
// layer is in the order of the one above, so the edges of a tree never cross.
func layersOf(frames []cacheengine.FrameInfo) (layers [][]slot) {
	depths := make([]int, len(frames))
	for range frames { // no path is longer
		for i, frame := range frames {
			for _, input := range frame.Inputs {
				depths[input] = max(depths[input], depths[i]+1)
			}
		}
	}
	for layer := []slot{{frame: 0}}; len(layer) > 0; {
		layers = append(layers, layer)
		var next []slot
		for i, s := range layer {
			inputs := frames[s.frame].Inputs
			if s.lane {
				inputs = []int{s.frame}
			}
			for _, input := range inputs {
				at := slices.IndexFunc(next, func(other slot) bool { return other.frame == input })
				if at < 0 {
					at, next = len(next), append(next, slot{frame: input, lane: depths[input] > len(layers)})
				}
				layer[i].below = append(layer[i].below, at)
			}
			slices.Sort(layer[i].below)
			layer[i].below = slices.Compact(layer[i].below)
		}
		layer = next
	}
	return layers
}
