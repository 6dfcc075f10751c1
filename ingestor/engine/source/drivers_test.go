package source

// Drivers register themselves, and these tests read from S3.
import _ "github.com/firecube/firecube/storage/s3"
