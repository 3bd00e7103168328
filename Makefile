.PHONY: proto

# Regenerates the gRPC code. It needs only Go.
proto:
	go run ./internal/mrpb/generate src/mr/mrpb/mr.proto internal/mrpb
