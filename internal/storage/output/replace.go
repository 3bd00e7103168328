package output

import (
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/quern-mr/quern/internal/storage/store"
)

// removeOldResult removes the old result, but for the files that the moves reuse. It first makes sure that nothing else
// is in the way of the new result.
func (f *Destination) removeOldResult(moves []Move) error {
	success, replaced := f.inDir(SuccessName), f.inWork(replacedName)
	old, list, err := f.oldResult()
	if err != nil {
		return err
	}
	var targets, staying []string
	var returning []Move
	spared := map[string]bool{}
	for _, m := range moves {
		spared[m.At] = true
		if m.Stays() {
			staying = append(staying, m.To)
			continue
		}
		targets = append(targets, m.To)
		if m.At != "" {
			returning = append(returning, m)
		}
	}
	leaving := slices.DeleteFunc(slices.Clone(old), func(name string) bool { return spared[name] })
	if err := f.checkWay(old, leaving, targets); err != nil {
		return err
	}
	if list == success {
		if err := f.store.Rename(success, replaced); err != nil {
			return err
		}
		if err := f.store.Sync(f.Dir); err != nil {
			return err
		}
	}
	moveBack := func(m Move) error { return f.store.Rename(f.inDir(m.At), f.inWork(m.From.Path)) }
	if err := store.Each(f.Dir, returning, moveBack); err != nil {
		return err
	}
	if err := f.removeAll(f.Dir, leaving); err != nil {
		return err
	}
	switch err := f.removeEmptyFolders(old); {
	case err != nil:
		return err
	case len(staying) > 0:
		return f.writeNames(replaced, staying)
	case list != "":
		return f.store.Remove(replaced)
	}
	return nil
}

func (f *Destination) checkWay(old, leaving, targets []string) error {
	err := store.Each(f.Dir, leaving, func(name string) error {
		if info, err := f.store.Lstat(f.inDir(name)); err == nil && info.IsDir() { // a result has only files
			return f.inTheWayError(name)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	return store.Each(f.Dir, targets, func(target string) error {
		if _, isOld := slices.BinarySearch(old, target); isOld || isTopPart(target) { // oldResult has seen to those
			return nil
		}
		taken, err := f.exists(f.inDir(target))
		if taken {
			return f.inTheWayError(target)
		}
		return err
	})
}

// oldResult returns, sorted, the files of an earlier result, and the path of their list if there is one.
// It fails if a file that is not among them would pass for a part of the new result.
func (f *Destination) oldResult() (old []string, list string, err error) {
	for _, list = range []string{f.inDir(SuccessName), f.inWork(replacedName)} {
		if old, err = f.readNames(list); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		list, err = "", nil
	}
	present, dirErr := f.namesIn(f.Dir)
	if err := errors.Join(err, dirErr); err != nil {
		return nil, "", err
	}
	if list != "" && len(old) == 0 { // Hadoop's _SUCCESS names no files
		old = slices.DeleteFunc(slices.Clone(present), func(name string) bool { return !partName().MatchString(name) })
	}
	slices.Sort(old)
	for _, name := range present {
		_, isOld := slices.BinarySearch(old, name)
		inside, _ := slices.BinarySearch(old, name+"/") // a key's folder may have any name
		isOld = isOld || inside < len(old) && strings.HasPrefix(old[inside], name+"/")
		if !isOld && strings.HasPrefix(name, "part-") {
			return nil, "", f.inTheWayError(name)
		}
	}
	return old, list, nil
}

func (f *Destination) inTheWayError(name string) error {
	return fmt.Errorf("%s is in the way, and is no part of an earlier result; move it", f.inDir(name))
}
