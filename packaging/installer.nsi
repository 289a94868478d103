; windows.py defines VERSION, WORK and OUTPUT, and writes removals.nsh.
Unicode true
ManifestDPIAware true
RequestExecutionLevel user
Name "Oddlens"
OutFile "${OUTPUT}"
BrandingText "Oddlens ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\Oddlens"

VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName "Oddlens"
VIAddVersionKey FileDescription "Oddlens installer"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey LegalCopyright "MIT licence"

!include LogicLib.nsh
!include MUI2.nsh

!define ENTRY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Oddlens"
!define MUI_ICON "${WORK}\icon.ico"
!define MUI_UNICON "${WORK}\icon.ico"
!define MUI_FINISHPAGE_RUN "$INSTDIR\oddlens-gui.exe"
InstallDirRegKey HKCU "${ENTRY}" InstallLocation

!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be opened for writing, and half of its files could not be replaced or removed.
!macro RequireClosed program
    ${DoWhile} ${FileExists} "$INSTDIR\${program}"
        ClearErrors
        FileOpen $0 "$INSTDIR\${program}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL "Close Oddlens first." /SD IDCANCEL IDRETRY`
            Abort "Oddlens is still running."
        ${EndIf}
    ${Loop}
!macroend

Section
    !insertmacro RequireClosed oddlens-gui.exe
    !insertmacro RequireClosed oddlens.exe
    ; An earlier version's leftover modules would be imported along with the new ones.
    ${If} ${FileExists} "$INSTDIR\uninstall-oddlens.exe"
        ExecWait '"$INSTDIR\uninstall-oddlens.exe" /S _?=$INSTDIR'
    ${EndIf}

    SetOutPath "$INSTDIR"
    WriteUninstaller "$INSTDIR\uninstall-oddlens.exe"
    File /r "${WORK}\frozen\oddlens\*"
    CreateShortcut "$SMPROGRAMS\Oddlens.lnk" "$INSTDIR\oddlens-gui.exe"

    WriteRegStr HKCU "${ENTRY}" DisplayName "Oddlens"
    WriteRegStr HKCU "${ENTRY}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${ENTRY}" DisplayIcon "$INSTDIR\oddlens-gui.exe"
    WriteRegStr HKCU "${ENTRY}" InstallLocation "$INSTDIR"
    WriteRegStr HKCU "${ENTRY}" UninstallString '"$INSTDIR\uninstall-oddlens.exe"'
    WriteRegDWORD HKCU "${ENTRY}" NoModify 1
    WriteRegDWORD HKCU "${ENTRY}" NoRepair 1
    SectionGetSize 0 $0
    WriteRegDWORD HKCU "${ENTRY}" EstimatedSize $0
SectionEnd

Section Uninstall
    !insertmacro RequireClosed oddlens-gui.exe
    !insertmacro RequireClosed oddlens.exe
    !include "${WORK}\removals.nsh"
    Delete "$INSTDIR\uninstall-oddlens.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\Oddlens.lnk"
    DeleteRegKey HKCU "${ENTRY}"
SectionEnd
