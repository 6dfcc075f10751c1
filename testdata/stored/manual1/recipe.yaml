inputs:
  ocean:
    format: netcdf
    path: "{{ env.FILES }}"

transform:
  - type: subset
    params:
      ranges: {lat: [40, 50], lon: [-20, -5]}
  - type: rename
    params:
      names: {sst: temperature}

outputs:
  cube:
    format: zarr
    path: biscay.zarr
    mode: resume
    zarr_chunk_shape: {time: 10}
  rows:
    format: parquet
    path: biscay.parquet
    mode: resume

monitors:
  - type: jsonl
    params: {path: events.jsonl}
