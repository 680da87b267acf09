// Package spine_test tries the main job from outside: send, process in order, record, query.
package spine_test

import (
	"testing"

	"github.com/waybill/waybill/cmd/waybill/rig"
)

func TestMain(m *testing.M) { rig.MainMostlyWaiting(m) }
