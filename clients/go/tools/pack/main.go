// Pack lays a module out as a folder that GOPROXY can name.
//
//	pack MODULE_FOLDER VERSION PROXY_FOLDER
package main

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/zip"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: pack MODULE_FOLDER VERSION PROXY_FOLDER")
	}
	if err := pack(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func pack(root, version, proxy string) error {
	manifest, err := os.ReadFile(filepath.Join(root, "go.mod"))
	if err != nil {
		return err
	}
	var files []zip.File
	err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path == "build":
			return fs.SkipDir
		case !entry.IsDir():
			files = append(files, file{root, path})
		}
		return nil
	})
	if err != nil {
		return err
	}
	release := module.Version{Path: modfile.ModulePath(manifest), Version: version}
	var archive bytes.Buffer
	if err := zip.Create(&archive, release, files); err != nil {
		return err
	}
	folder := filepath.Join(proxy, release.Path, "@v")
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	for name, data := range map[string][]byte{
		"list":            []byte(version + "\n"),
		version + ".info": fmt.Appendf(nil, `{"Version": %q}`, version),
		version + ".mod":  manifest,
		version + ".zip":  archive.Bytes(),
	} {
		if err := os.WriteFile(filepath.Join(folder, name), data, 0o666); err != nil {
			return err
		}
	}
	return nil
}

type file struct{ root, path string }

func (f file) Path() string                 { return f.path }
func (f file) Lstat() (fs.FileInfo, error)  { return os.Lstat(filepath.Join(f.root, f.path)) }
func (f file) Open() (io.ReadCloser, error) { return os.Open(filepath.Join(f.root, f.path)) }
