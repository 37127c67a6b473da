package notelith

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"google.golang.org/grpc/codes"

	pb "notelith.dev/notelith/gen/notelith/v1"
)

const (
	vaultFolder = ".obsidian"
	// One byte over the server's limit, so that it can tell a file that is too large.
	settingsBytes = 256<<10 + 1
)

// The server turns these files into a dialect, and rules for what to skip.
var settingsFiles = []string{
	vaultFolder,
	".obsidian/app.json",
	".obsidian/templates.json",
	".obsidian/plugins/templater-obsidian/data.json",
	"logseq/config.edn",
}

// inspect asks the server for a folder's marks and skip rules.
func (c *Client) inspect(ctx context.Context, root, source string) (*pb.InspectFolderResponse, error) {
	request := &pb.InspectFolderRequest{Source: source}
	for _, path := range settingsFiles {
		file, err := readSetting(root, path)
		if file != nil {
			request.Settings = append(request.Settings, file)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			failed := &pb.FailedFile{Path: path, Reason: cause(err), ErrorReason: "UNREADABLE_NOTE"}
			request.Unreadable = append(request.Unreadable, failed)
		}
	}
	reply, err := c.Notes.InspectFolder(ctx, request)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Code == codes.Unimplemented {
		// The server is from before dialects, and would refuse these files.
		return &pb.InspectFolderResponse{SkipRules: []*pb.SkipRule{{Pattern: `\.mdx$`, IgnoreCase: true}}}, nil
	}
	return reply, err
}

// readSetting gives neither a file nor an error for something of another kind, such as a pipe.
func readSetting(root, path string) (*pb.File, error) {
	place := root + filepath.FromSlash(path)
	status, err := os.Stat(place)
	switch {
	case err != nil:
		return nil, err
	case path == vaultFolder && status.IsDir():
		return &pb.File{Path: path}, nil
	case path == vaultFolder || !status.Mode().IsRegular():
		return nil, nil
	}
	file, err := os.Open(place)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, settingsBytes))
	if err != nil {
		return nil, err
	}
	return &pb.File{Path: path, Data: data}, nil
}

// patternsOf compiles the skip rules. One that Go cannot read joins the warnings.
func patternsOf(inspected *pb.InspectFolderResponse) (patterns []*regexp.Regexp) {
	for _, rule := range inspected.GetSkipRules() {
		flags := ""
		if rule.GetIgnoreCase() {
			flags = "(?i)"
		}
		if pattern, err := regexp.Compile(flags + rule.GetPattern()); err == nil {
			patterns = append(patterns, pattern)
		} else {
			message := fmt.Sprintf("/%s/ skips nothing (%v)", rule.GetPattern(), err)
			inspected.Warnings = append(inspected.Warnings, &pb.Warning{Message: message})
		}
	}
	return patterns
}
