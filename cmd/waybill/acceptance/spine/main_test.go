// Package spine_test tries the main job from outside: send, process in order, record, query.
package spine_test

import (
	"flag"
	"testing"

	"github.com/waybill/waybill/cmd/waybill/rig"
)

func TestMain(m *testing.M) {
	// These tests mostly wait, so more of them can run at once than there are cores. The command line wins.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	rig.Main(m)
}
