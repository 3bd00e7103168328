package transfer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/quern-mr/quern/internal/mrpb"
	"github.com/quern-mr/quern/internal/plan"
	"github.com/quern-mr/quern/internal/store"
)

// Ship gets a side file from the coordinator, and puts it in its place under dir.
func Ship(ctx context.Context, from mrpb.FilesClient, file plan.SideFile, dir string) error {
	if !filepath.IsLocal(file.Path) {
		return fmt.Errorf("%s is outside the job's folder", file.Path)
	}
	stream, err := from.Ship(ctx, &mrpb.ShipRequest{Path: []byte(file.Path)})
	if err != nil {
		return err
	}
	path := filepath.Join(dir, file.Path)
	out, err := store.Local{}.Create(path)
	if err != nil {
		return err
	}
	err = mrpb.Receive(stream, func(reply *mrpb.ShipReply) error {
		_, err := out.Write(reply.GetData())
		return err
	})
	if err = errors.Join(err, out.Close()); err == nil && file.Executable {
		err = os.Chmod(path, 0o700)
	}
	return err
}
