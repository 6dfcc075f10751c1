package sentinel3frp

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/firecube/firecube/ingestor/ingestortest"
)

func TestDetectionsGetTheirTimeAndProduct(t *testing.T) {
	const head = "#title = SLSTR Level 2 Product, FRP\n\nlat(deg),lon(deg),day,time,FRP(MW),class(lower=0;higher=2)\n"
	for _, c := range []struct{ member, text, want string }{
		{detections, head + "-13.5,20.25,2026-01-20,08:16:39,8.5,2\n",
			"[map[FRP(MW):8.5 class(lower=0;higher=2):2 lat(deg):-13.5 lon(deg):20.25 source_product:S3A_SL_2_FRP.SEN3 timestamp:2026-01-20T08:16:39Z]]"},
		{detections, head, "[]"},
		{detections, "#number_of_detected_fires = 0\n", "[]"},
		{"FRP_in.nc", "", "holds no " + detections},
	} {
		folder := filepath.Join(t.TempDir(), "S3A_SL_2_FRP.SEN3")
		if err := os.Mkdir(folder, 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(filepath.Join(folder, c.member), []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		content, err := ingestortest.Read(new(Product), folder, nil)
		if err != nil && !strings.Contains(err.Error(), c.want) || err == nil && fmt.Sprint(content.Rows) != c.want {
			t.Errorf("got %v, %v; want %s", content, err, c.want)
		}
	}
}
