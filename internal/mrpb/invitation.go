package mrpb

import "github.com/quern-mr/quern/internal/plan"

// NewInvitation translates an invitation, or a page of one.
func NewInvitation(i plan.Invitation) *Invitation {
	message := &Invitation{
		Args: each(i.Args, func(arg string) []byte { return []byte(arg) }), Folder: []byte(i.Dir), Marker: []byte(i.Marker),
		Inputs:      each(i.Inputs, func(f plan.File) *Segment { return newSegment(plan.Whole(f)) }),
		MemoryBytes: unlessZero(i.Memory),
		SideFiles: each(i.SideFiles, func(f plan.SideFile) *SideFile {
			return &SideFile{Written: newWritten(f.Written), Executable: f.Executable}
		}),
	}
	if i.Scratch != "" {
		message.ScratchFolder = []byte(i.Scratch)
	}
	return message
}

// Plain undoes NewInvitation.
func (i *Invitation) Plain() plan.Invitation {
	return plan.Invitation{
		Args: each(i.GetArgs(), func(arg []byte) string { return string(arg) }), Dir: string(i.GetFolder()), Marker: string(i.GetMarker()),
		Inputs:  each(i.GetInputs(), func(s *Segment) plan.File { return s.plain().File }),
		Scratch: string(i.GetScratchFolder()), Memory: i.GetMemoryBytes(),
		SideFiles: each(i.GetSideFiles(), func(f *SideFile) plan.SideFile {
			return plan.SideFile{Written: f.GetWritten().plain(), Executable: f.GetExecutable()}
		}),
	}
}
