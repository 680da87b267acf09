// Package cluster_test tries several nodes on one PostgreSQL, and a database that goes away.
package cluster_test

import (
	"testing"

	"github.com/waybill/waybill/cmd/waybill/rig"
)

func TestMain(m *testing.M) { rig.MainMostlyWaiting(m) }
