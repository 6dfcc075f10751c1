// Prints what OpenLayers makes of a pyramid: node openlayers_levels.cjs URL VARIABLE, with ol in NODE_PATH.
const { pathToFileURL } = require("node:url");

async function main([url, variable]) {
  const { default: GeoZarr } = await import(pathToFileURL(require.resolve("ol/source/GeoZarr.js")));
  const source = new GeoZarr({ url, bands: [variable] });
  while (source.getState() === "loading") {
    await new Promise((resolve) => source.once("change", resolve));
  }
  if (source.getState() !== "ready") {
    throw source.error_;
  }
  const grid = source.getTileGrid();
  const coarsest = await source.loadTile_(0, 0, 0, {});
  const report = {
    projection: source.getProjection().getCode(),
    resolutions: grid.getResolutions(),
    extent: grid.getExtent(),
    tileSize: grid.getTileSize(0),
    tile: Array.from(coarsest),
  };
  console.log(JSON.stringify(report));
}

main(process.argv.slice(2));
