package status

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/stillframe-dev/stillframe/cacheengine"
)

func TestAnyLineageIsDrawnWholeWithInputsBelowAndNoOverlap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for size := 1; size <= maxBoxes; size++ {
		frames := make([]cacheengine.FrameInfo, size)
		for i := 1; i < size; i++ {
			frames[i].Columns = i // by which its box is found
			for range 1 + random.IntN(3) {
				user := &frames[random.IntN(i)]
				user.Inputs = append(user.Inputs, i)
			}
		}
		g, boxes := layOut(frames), map[int]box{}
		for _, b := range g.Boxes {
			require.True(t, b.X >= 0 && b.X+boxWidth <= g.Width && b.Y+boxHeight <= g.Height)
			for _, other := range boxes {
				require.True(t, b.Y != other.Y || b.X > other.X+boxWidth)
			}
			boxes[b.Columns] = b
		}
		require.Len(t, boxes, size)
		for _, b := range boxes {
			for _, input := range b.Inputs {
				require.Greater(t, boxes[input].Y, b.Y+boxHeight)
			}
		}
	}
}
