module kemlane/interop

go 1.26
