// Package cluster_test tries several nodes on one PostgreSQL, and a database that goes away.
package cluster_test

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
