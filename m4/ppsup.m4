# PPSUP_LIBRARY(MODULES, PACKAGE)
# Adds MODULES to $modules, or PACKAGE to $missing_packages, so that one error names them all.
AC_DEFUN([PPSUP_LIBRARY], [
	AC_MSG_CHECKING([for $1])
	PKG_CHECK_EXISTS([$1],
		[AC_MSG_RESULT([yes]); modules="$modules $1"],
		[AC_MSG_RESULT([no]); missing_packages="$missing_packages $2"])
])

# PPSUP_FLAGS(VARIABLE, FLAGS)
# Adds to VARIABLE each of FLAGS that the compiler takes without a warning.
AC_DEFUN([PPSUP_FLAGS], [
	saved_CFLAGS=$CFLAGS
	for flag in m4_normalize([$2]); do
		AC_MSG_CHECKING([whether $CC takes $flag])
		CFLAGS="$saved_CFLAGS -Werror $flag"
		AC_COMPILE_IFELSE([AC_LANG_SOURCE([int main(void) { return 0; }])],
			[AC_MSG_RESULT([yes]); $1="$$1 $flag"], [AC_MSG_RESULT([no])])
	done
	CFLAGS=$saved_CFLAGS
	AC_SUBST([$1])
])
