package geotiff

import (
	"fmt"
	"testing"

	"github.com/firecube/firecube/ingestor/ingestortest"
)

func TestAScene(t *testing.T) {
	content, err := ingestortest.Read(new(Product), "../../testdata/samples/geotiff/scene_20240131.tif", nil)
	if err != nil {
		t.Fatal(err)
	}
	data := content.Arrays["band_data"]
	for what, c := range map[string]struct {
		got  any
		want string
	}{
		"nodata, the mask, then the first band's scale": {data.Values[:5], "[NaN NaN NaN 0.5 1]"},
		"the second band's own scale and offset":        {data.Values[19*21:][:4], "[79 NaN 79 81]"},
		"descriptions":                                  {content.Arrays["band_description"].Text, "[red near infrared]"},
		"centres of pixels that are points":             {content.Arrays["x"].Values[:2], "[500015 500045]"},
		"the time in the name":                          {content.Times, "[2024-01-31T00:00:00]"},
		"the system":                                    {content.Arrays["spatial_ref"].Attrs["epsg_code"], "EPSG:32618"},
	} {
		if got := fmt.Sprint(c.got); got != c.want {
			t.Errorf("%s: got %s, want %s", what, got, c.want)
		}
	}
}
